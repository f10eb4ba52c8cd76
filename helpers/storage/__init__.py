"""What a study leaves on disk: its folder, its tables and its model."""
