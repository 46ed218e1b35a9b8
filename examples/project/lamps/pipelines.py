from scrapy.exceptions import DropItem


class Tidy:
    def process_item(self, item):
        if not item["title"]:
            raise DropItem("no title")
        return item | {"title": " ".join(item["title"].split())}
