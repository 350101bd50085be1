package backup

import "time"

const (
	indexSpan  = 10 * time.Microsecond // No cluster keeps up a change in each.
	longestGap = 20 * 365 * 24 * time.Hour
)

// IndexAfter returns an index that a cluster cannot have reached some time after it
// was at another. Nodes and watchers may have seen changes that a backup lacks, and
// would take no notice of the state until it had passed them.
func IndexAfter(index uint64, gap time.Duration) uint64 {
	return index + 1 + uint64(min(max(gap, 0), longestGap)/indexSpan)
}
