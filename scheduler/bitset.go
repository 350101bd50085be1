package scheduler

import (
	"iter"
	"math/bits"
)

// bitset is a set of slots.
type bitset []uint64

func (b *bitset) grow(slots int) {
	for len(*b)*64 < slots {
		*b = append(*b, 0)
	}
}

func (b bitset) has(slot int) bool { return b[slot/64]&(1<<(slot%64)) != 0 }

func (b bitset) set(slot int, member bool) {
	if member {
		b[slot/64] |= 1 << (slot % 64)
	} else {
		b[slot/64] &^= 1 << (slot % 64)
	}
}

func (b bitset) intersect(other bitset) {
	for i := range b {
		b[i] &= other[i]
	}
}

// all yields the members in order.
func (b bitset) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range b {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
