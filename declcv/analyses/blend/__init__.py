"""What a report says of `select: blend`: each fold's members, and the gain over one candidate."""
