"""Activities as features for scikit-learn."""
