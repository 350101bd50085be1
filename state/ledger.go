package state

import (
	"iter"
	"slices"
	"strings"
)

// Position is a cursor into a listing of allocations, evaluations or
// deployments, which lets it resume where it left off. 0 is the start. Positions
// rise in order of creation, are never reused, and survive a save and a load.
type Position uint64

// ledger holds records that come in great numbers: allocations and evaluations.
//
// A memdb row costs far more than such a record, so rows hold many of them.
// Records lie in pages by position, and all other rows refer to them by
// position, so that updating one rewrites only its page.
type ledger[T any] struct {
	pages table[uint64, page[T]]
	ids   idIndex
	idOf  func(*T) string
	next  Position
	count int
}

const pageSize = 32

type page[T any] struct {
	first   Position
	records [pageSize]*T
}

func newLedger[T any](name string, idOf func(*T) string) ledger[T] {
	l := ledger[T]{idOf: idOf}
	l.pages.tableSpec = &tableSpec[uint64, page[T]]{name: name, encode: encodeUint64}
	l.ids = newIDIndex(name + "_ids")
	return l
}

func (l *ledger[T]) at(at Position) *T {
	if p := l.pages.get(uint64(at / pageSize)); p != nil {
		return p.records[at%pageSize]
	}
	return nil
}

func (l *ledger[T]) find(id string) (*T, Position) {
	for at := range l.ids.matching(id) {
		if record := l.at(at); l.idOf(record) == id {
			return record, at
		}
	}
	return nil, 0
}

// add stores a new record at the next position.
func (l *ledger[T]) add(record *T) Position {
	at := l.next
	l.next++
	l.count++
	l.set(at, record)
	l.ids.add(l.idOf(record), at)
	return at
}

func (l *ledger[T]) set(at Position, record *T) {
	p := l.pages.edit(uint64(at / pageSize))
	p.first, p.records[at%pageSize] = at-at%pageSize, record
	if record == nil && p.records == [pageSize]*T{} {
		l.pages.delete(uint64(at / pageSize))
	}
}

func (l *ledger[T]) remove(at Position) {
	l.ids.remove(l.idOf(l.at(at)), at)
	l.set(at, nil)
	l.count--
}

// each yields the records at rising positions, skipping removed ones.
func (l *ledger[T]) each(positions []Position) iter.Seq2[Position, *T] {
	return func(yield func(Position, *T) bool) {
		var p *page[T]
		for _, at := range positions {
			if p == nil || at-p.first >= pageSize {
				p = l.pages.get(uint64(at / pageSize))
			}
			if p != nil && p.records[at%pageSize] != nil && !yield(at, p.records[at%pageSize]) {
				return
			}
		}
	}
}

func (l *ledger[T]) collect(refs refList) []*T {
	records := make([]*T, 0, refs.len())
	for _, record := range l.each(refs.positions) {
		records = append(records, record)
	}
	return records
}

// scan yields a snapshot's records whose IDs have a prefix, from a position on.
func (l *ledger[T]) scan(prefix string, from Position) iter.Seq2[Position, *T] {
	if prefix == "" {
		return l.from(from)
	}
	return func(yield func(Position, *T) bool) {
		for at, record := range l.each(l.candidates(prefix, from)) {
			if strings.HasPrefix(l.idOf(record), prefix) && !yield(at, record) {
				return
			}
		}
	}
}

func (l *ledger[T]) from(from Position) iter.Seq2[Position, *T] {
	return func(yield func(Position, *T) bool) {
		for p := range l.pages.from(uint64(from / pageSize)) {
			for i, record := range p.records {
				if at := p.first + Position(i); record != nil && at >= from && !yield(at, record) {
					return
				}
			}
		}
	}
}

// candidates returns, in order, the positions whose leads agree with a prefix.
func (l *ledger[T]) candidates(prefix string, from Position) (positions []Position) {
	for at := range l.ids.matching(prefix) {
		if at >= from {
			positions = append(positions, at)
		}
	}
	slices.Sort(positions)
	return positions
}

// refList is the positions of the records that belong to one row, rising.
// Removed records stay listed until they are the majority, so that removing
// one does not copy the whole list.
type refList struct {
	positions []Position
	removed   int
}

func (r *refList) len() int { return len(r.positions) - r.removed }

func (r *refList) add(at Position) { r.positions = append(r.positions, at) }

// clip makes the next add copy the list.
func (r *refList) clip() { r.positions = slices.Clip(r.positions) }

// noteRemoval tells a list that one of its records has left the ledger.
func (l *ledger[T]) noteRemoval(refs *refList) {
	if refs.removed++; refs.removed <= refs.len() {
		return
	}
	var kept refList
	for at := range l.each(refs.positions) {
		kept.add(at)
	}
	*refs = kept
}
