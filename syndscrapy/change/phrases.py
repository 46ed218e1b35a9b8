"""How sites word their noise, in the web's commonest languages.

In these patterns a space stands for any white space, and case is ignored. Each match must hold one of its cues.
"""


def _any(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_SHORT = _any(
    r"seconds? secs? minutes? mins? hours? hrs? moments? sekunden? minuten? stunden? std sek secondes? heures? "
    r"instants? segundos? minutos? horas? second[oi] minut[oi] or[ae] seconden uur uren sekund\w* minut\w* godzin\w* "
    r"timm\w+ timer? saniye dakika saat detik menit jam секунд\w* минут\w* час\w* хвилин\w* годин\w* мин"
)
_LONG = _any(
    r"days? weeks? wks? months? mos? years? yrs? tag(?:en?)? wochen? monat(?:en?)? jahr(?:en?)? jours? semaines? mois "
    r"ans? d[ií]as? semanas? m[eê]s(?:es)? años? anos? giorn[oi] settiman[ae] mes[ei] ann[oi] dag(?:en|ar|er?)? weken "
    r"maand(?:en)? jaar jaren dni dzień tygod\w+ tydzień miesi\w+ lata? roku? veck\w+ uger? uker? mån\w+ år gün hafta "
    r"ay yıl hari minggu bulan tahun день дн\w+ недел\w+ месяц\w* года? лет тиж\w+ місяц\w+ рік рок\w+ [smhdwyj]"
)
_AMOUNT = (
    r"(?:(?:about|over|almost|less than|etwa|environ|cerca de|circa|около) )?"
    r"(?:\d{1,4}\s*|(?:an?|one|a few|few|several|eine[mr]?|wenigen|une?|quelques|un[ao]s?|uma?|een|en|ett|bir) |un['’])"
)
_UNIT = rf"(?:{_SHORT}|{_LONG})\b"
_SPAN = rf"{_AMOUNT}{_UNIT}(?:\.?,? (?:and )?{_AMOUNT}{_UNIT}){{0,2}}"
_AFTER = "ago fa geleden temu sedan siden önce lalu назад тому atrás"
_NOW = "just now|gerade eben|soeben|à l['’]instant|ahora mismo|justo ahora|agora mesmo|zojuist|только что"

SHORT_UNIT = rf"(?<![^\W\d]){_SHORT}\b|[秒分时時초분]|시간"
#: An age with no "ago", such as "6 min." in a table.
BARE_AGE = rf"{_SPAN}\.?"
RELATIVE_TIME = (
    rf"\b(?:(?:för |for )?(?:{_SPAN}|moments|seconds|минуту|час|день|неделю|месяц|год)\.? (?:yang )?{_any(_AFTER)}"
    rf"|(?:vor|il y a|hace|há) {_SPAN}|{_NOW})\b"
    r"|\d{1,4}\s*(?:秒钟?|分[钟鐘]?|小[时時]|時間|[天日年]|[周週]間?|[个個ヶかカ]月)\s*前|刚刚|剛剛|たった今"
    r"|\d{1,4}\s*(?:초|분|시간|일|주|개월|달|년)\s*전|방금(?: 전)?"
)
RELATIVE_TIME_CUES = (
    f"{_AFTER} vor il hace há just eben soeben l'instant l’instant mismo mesmo zojuist только "
    "前 刚刚 剛剛 たった今 전 방금"
)
TIME_ENDING = rf"\b{_any(_AFTER)}$"

# "Today" alone may be a deadline, so it counts only as the date of a post.
_POSTED = "posted|updated|published|edited|added|asked|answered|active|seen|aktualisiert|publié|publicado"
RECENT_DAY_CUES = "today yesterday heute gestern aujourd'hui hier hoy ayer hoje ontem"
RECENT_DAY = (
    rf"(?:{'|'.join(f'(?<={word}{end}[ ])' for word in _POSTED.split('|') for end in ('', ':'))})".replace("[ ]", r"\s")
    + rf"{_any(RECENT_DAY_CUES)}\b|\byesterday\b"
)

_COUNTED = (
    "view views pageviews visits visitor visitors hits reads like likes shares followers aufrufe ansichten besucher "
    "zugriffe vue vues visites visiteurs vistas visitas visualizaciones visitantes visualizações visualizzazioni "
    "visite visitatori weergaven bezoekers wyświetleń wyświetlenia odsłon visningar görüntüleme görüntülenme "
    "просмотр просмотра просмотров просмотры переглядів"
)
_NUMBER = r"(?<![\d.,])\d{1,9}(?:[.,'\s]\d{3}){0,3}(?:[.,]\d{1,2})?(?:\s?(?:[km]|mio\.?|mil|тыс\.?|[万萬천만]))?"
_PEOPLE = "(?:other )?(?:people|persons?|others|users?|visitors?|guests?|members?|customers?|shoppers?)"
COUNTER = (
    rf"{_NUMBER} {_PEOPLE} (?:are |is )?(?:currently )?(?:online|viewing|watching|looking at)"
    r"(?: this(?: (?:item|product|page))?)?(?: right)?(?: now)?"
    rf"|{_NUMBER} (?:page |total )?{_any(_COUNTED)}\b(?: today| so far)?|{_NUMBER} mal (?:gelesen|angesehen|aufgerufen)"
    rf"|\b(?:(?:page|total|post) )?(?:{_any(_COUNTED)}|users online|view count)(?: today)?\s*:\s*{_NUMBER}"
    rf"|\b(?:this \w+ has been )?(?:viewed|read|visited) {_NUMBER} times"
    rf"|\byou are visitor (?:number |no\. |#)?{_NUMBER}"
    rf"|{_NUMBER}\s*(?:次(?:浏览|瀏覽|阅读|閱讀|观看|觀看|播放)|回(?:視聴|閲覧|再生|表示))"
    rf"|(?:浏览|瀏覽|阅读|閱讀|閲覧|조회)(?:量|数|數|次数|回数|수)?\s*[:：]?\s*{_NUMBER}[次回회]?"
)
COUNTER_CUES = (
    f"{_COUNTED} online viewing watching looking viewed times visited gelesen angesehen aufgerufen "
    "浏览 瀏覽 阅读 閱讀 观看 觀看 播放 視聴 閲覧 再生 表示 조회"
)

#: What may follow the number in a relative time or a counter.
AFTER_NUMBER = rf"(?:{_SHORT}|{_LONG}|{_any(_COUNTED)}|{_PEOPLE}|other|mal|mil|тыс|k|ms|times)$"

CLOCK_CUES = "generated rendered cached served generiert générée généré generada generado server current"
_MADE = _any(CLOCK_CUES.removesuffix(" server current"))
CLOCK = (
    rf"\b(?:{_MADE}|(?:current|server) time)\b:?(?: (?:at|on|am|le|el))?[\s\d/.,-]{{1,14}}?"
    r"(?:[^\W\d]{1,9}[\s\d,.]{1,14}?){0,3}?\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?:\s?[ap]m)?"
    rf"|\b{_MADE} (?:in|en) \d+(?:[.,]\d+)?\s*(?:ms|milliseconds|s|{_SHORT})\b"
)

COPYRIGHT_CUES = "© copyright"
COPYRIGHT = r"(?:copyright\s*(?:©|\(c\))?|©)\s*(?:19|20)\d\d(?:\s*[-–—]\s*(?:20)?\d\d)?"
