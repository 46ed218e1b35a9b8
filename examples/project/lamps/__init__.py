"""An ordinary Scrapy project. Only its settings mention syndscrapy: `scrapy crawl titles -a url=URL`."""
