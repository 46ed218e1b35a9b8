"""A small trained model that tells a page's main content from the rest. scripts/train_content_model.py makes it."""
