"""Our default vectors: GloVe blended with observed contexts and spelling, and new vectors in their space."""
