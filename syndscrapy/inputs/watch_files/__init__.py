"""Other monitors' lists of watches: changedetection.io's backups and urlwatch's `urls.yaml`."""
