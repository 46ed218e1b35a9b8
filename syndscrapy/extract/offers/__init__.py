"""A product page's price, currency and stock, read without selectors."""
