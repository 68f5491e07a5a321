"""What runs inside an analyst. The parent never imports this package."""
