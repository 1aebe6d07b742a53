"""Labels, label files and class names."""
