package state

import (
	"iter"
	"slices"
	"strconv"
)

// idIndex finds a ledger's positions by the leading digits of UUIDs.
//
// IDs are random, so any batch of new records is spread over the whole index.
// Its 4,096 buckets therefore lie in few rows, and grow without being copied.
// A test checks it against a scan of the records.
type idIndex struct {
	shelves table[uint64, shelf]
}

const (
	leadDigits      = 8
	bucketShift     = 20 // keeps three of the eight digits
	bucketsPerShelf = 64
)

type shelf [bucketsPerShelf][]idEntry

type idEntry struct {
	lead uint32 // the ID's first digits
	at   Position
}

func newIDIndex(name string) (x idIndex) {
	x.shelves.tableSpec = &tableSpec[uint64, shelf]{name: name, encode: encodeUint64, clip: func(s *shelf) {
		for i := range s {
			s[i] = slices.Clip(s[i])
		}
	}}
	return x
}

// leadRange returns the leads of the IDs that begin with a prefix. Those that are
// not hexadecimal, as no real one is, all have the lead 0.
func leadRange(prefix string) (low, high uint32) {
	digits := prefix[:min(len(prefix), leadDigits)]
	n, err := strconv.ParseUint(digits, 16, 32)
	if err != nil {
		return 0, 0
	}
	missing := 4 * (leadDigits - len(digits))
	return uint32(n << missing), uint32((n+1)<<missing - 1)
}

// matching yields the positions whose leads agree with a prefix, or a whole ID.
func (x *idIndex) matching(prefix string) iter.Seq[Position] {
	return func(yield func(Position) bool) {
		low, high := leadRange(prefix)
		for bucket := low >> bucketShift; bucket <= high>>bucketShift; bucket++ {
			s := x.shelves.get(uint64(bucket / bucketsPerShelf))
			if s == nil {
				continue
			}
			for _, e := range s[bucket%bucketsPerShelf] {
				if low <= e.lead && e.lead <= high && !yield(e.at) {
					return
				}
			}
		}
	}
}

func (x *idIndex) editBucket(id string) (entries *[]idEntry, lead uint32) {
	lead, _ = leadRange(id)
	bucket := lead >> bucketShift
	return &x.shelves.edit(uint64(bucket / bucketsPerShelf))[bucket%bucketsPerShelf], lead
}

func (x *idIndex) add(id string, at Position) {
	entries, lead := x.editBucket(id)
	*entries = append(*entries, idEntry{lead, at})
}

// remove leaves the bucket's memory alone, as snapshots share it. The oldest
// records usually go first, which takes no copy.
func (x *idIndex) remove(id string, at Position) {
	entries, lead := x.editBucket(id)
	if i := slices.Index(*entries, idEntry{lead, at}); i == 0 {
		*entries = (*entries)[1:]
	} else {
		*entries = slices.Concat((*entries)[:i], (*entries)[i+1:])
	}
}
