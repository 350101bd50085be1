package tasklog

// End returns how many bytes have ever been written to a log whose files are
// rotated at fileBytes, including those of files that have since been removed.
func (l Log) End(fileBytes int64) (int64, error) {
	parts, err := l.parts()
	if len(parts) == 0 {
		return 0, err
	}
	last := parts[len(parts)-1]
	return int64(last.index)*fileBytes + last.size, nil
}
