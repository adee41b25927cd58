"""What each lesson says, shows and lets a student change. A lesson is one folder, and knows no host."""
