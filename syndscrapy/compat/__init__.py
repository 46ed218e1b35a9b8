"""What only other people's spiders need: stored requests, feed exports, warnings and scrapy-redis."""
