BOT_NAME = "lamps"
SPIDER_MODULES = ["lamps.spiders"]
ITEM_PIPELINES = {"lamps.pipelines.Tidy": 300}

ADDONS = {"syndscrapy.Addon": 100}
SYNDSCRAPY_CRAWL_ID = "{spider}-{date}"
