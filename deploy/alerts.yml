# Example Prometheus rules. They expect the server and the workers in jobs whose names start with "syndscrapy".
groups:
  - name: syndscrapy
    rules:
      - alert: SyndscrapyDown
        expr: up{job=~"syndscrapy.*"} == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} does not answer."}

      - alert: SyndscrapyStoreUnreadable
        expr: syndscrapy_store_up == 0 or syndscrapy_crawls{state="unreadable"} > 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Crawls cannot be read; 'syndscrapy list' names the cause."}

      - alert: SyndscrapyStuck
        expr: max(syndscrapy_queued_urls) > 0 and on () sum(rate(syndscrapy_pages_total[15m])) == 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "URLs are queued and none is fetched. No worker may take them, or their hosts are down."}

      - alert: SyndscrapyPagesFail
        expr: |
          sum(rate(syndscrapy_pages_total{outcome=~"failed|blocked|http_error"}[15m]))
            / sum(rate(syndscrapy_pages_total[15m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "{{ $value | humanizePercentage }} of pages fail or are blocked."}

      - alert: SyndscrapyLeasesExpire
        expr: sum(increase(syndscrapy_lease_expiries_total[30m])) > 100
        labels: {severity: warning}
        annotations: {summary: "Workers keep dying or freezing with URLs in flight."}

      - alert: SyndscrapyHostsPushBack
        expr: sum(increase(syndscrapy_backoffs_total[15m])) > 50
        labels: {severity: warning}
        annotations: {summary: "Sites keep answering 429 or 503; raise --delay."}

      - alert: SyndscrapyRechecksLate
        expr: max(syndscrapy_recrawl_lag_seconds) > 3600
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "A recheck is {{ $value | humanizeDuration }} overdue; add workers, or raise --budget."}

      - alert: SyndscrapyApiErrors
        expr: sum(rate(syndscrapy_http_seconds_count{status="5xx"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The API keeps answering 5xx."}
