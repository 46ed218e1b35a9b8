"""The Scrapy scheduler, and the one owner of a lease from hand-out to acknowledgement."""
