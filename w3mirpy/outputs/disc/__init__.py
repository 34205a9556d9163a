"""Makes discs: mirrors under one front page and search, as ISO images, folders or zip files."""
