"""Operations, written once, and their doors."""
