// Package pqueue is a priority queue whose items can be moved and removed by key.
package pqueue

import (
	"cmp"
	"container/heap"
	"iter"
	"time"
)

// Queue holds each key at most once. Ties break on the key, so the order does
// not depend on how the queue came to be.
type Queue[K comparable, P any] struct {
	heap keyedHeap[K, P]
}

// New returns a queue that serves the least priority first.
func New[K comparable, P any](byPriority func(a, b P) int, byKey func(a, b K) int) *Queue[K, P] {
	return &Queue[K, P]{keyedHeap[K, P]{byKey: map[K]*item[K, P]{}, less: func(a, b *item[K, P]) bool {
		if order := byPriority(a.priority, b.priority); order != 0 {
			return order < 0
		}
		return byKey(a.key, b.key) < 0
	}}}
}

// Len returns the number of keys.
func (q *Queue[K, P]) Len() int { return len(q.heap.items) }

// Has reports whether a key is queued.
func (q *Queue[K, P]) Has(key K) bool { return q.heap.byKey[key] != nil }

// Set adds a key, or moves it.
func (q *Queue[K, P]) Set(key K, priority P) {
	if it := q.heap.byKey[key]; it != nil {
		it.priority = priority
		heap.Fix(&q.heap, it.index)
		return
	}
	heap.Push(&q.heap, &item[K, P]{key: key, priority: priority})
}

// Remove takes a key out, if it is there.
func (q *Queue[K, P]) Remove(key K) {
	if it := q.heap.byKey[key]; it != nil {
		heap.Remove(&q.heap, it.index)
	}
}

// Peek returns the first key.
func (q *Queue[K, P]) Peek() (key K, priority P, found bool) {
	if q.Len() == 0 {
		return key, priority, false
	}
	return q.heap.items[0].key, q.heap.items[0].priority, true
}

// Timers is a queue by time.
type Timers[K comparable] struct {
	*Queue[K, time.Time]
}

// NewTimers returns an empty set of timers.
func NewTimers[K comparable](byKey func(a, b K) int) Timers[K] {
	return Timers[K]{New(time.Time.Compare, byKey)}
}

// Next returns when the first timer is due, or the zero time if there is none.
func (t Timers[K]) Next() time.Time {
	_, due, _ := t.Peek()
	return due
}

// SetOrRemove sets a timer, or with the zero time removes it.
func (t Timers[K]) SetOrRemove(key K, due time.Time) {
	if due.IsZero() {
		t.Remove(key)
	} else {
		t.Set(key, due)
	}
}

// SetIfSooner sets a timer, unless it is already due by then.
func (t Timers[K]) SetIfSooner(key K, due time.Time) {
	if it := t.heap.byKey[key]; it == nil || due.Before(it.priority) {
		t.Set(key, due)
	}
}

// Due removes and yields each key whose time has come, in order.
func (t Timers[K]) Due(now time.Time) iter.Seq[K] {
	return func(yield func(K) bool) {
		for key, due := t.PopDue(now); due && yield(key); {
			key, due = t.PopDue(now)
		}
	}
}

// PopDue removes and returns the first key, if its time has come.
func (t Timers[K]) PopDue(now time.Time) (key K, found bool) {
	key, due, found := t.Peek()
	if found = found && !due.After(now); found {
		t.Remove(key)
	}
	return key, found
}

// Earliest returns the earlier of two times, where the zero time means never.
func Earliest(a, b time.Time) time.Time {
	if !a.IsZero() && !b.IsZero() && b.Before(a) {
		return b
	}
	return cmp.Or(a, b)
}

type item[K comparable, P any] struct {
	key      K
	priority P
	index    int
}

// keyedHeap implements [heap.Interface].
type keyedHeap[K comparable, P any] struct {
	items []*item[K, P]
	byKey map[K]*item[K, P]
	less  func(a, b *item[K, P]) bool
}

func (h *keyedHeap[K, P]) Len() int           { return len(h.items) }
func (h *keyedHeap[K, P]) Less(i, j int) bool { return h.less(h.items[i], h.items[j]) }

func (h *keyedHeap[K, P]) Swap(i, j int) {
	h.items[i], h.items[j] = h.items[j], h.items[i]
	h.items[i].index, h.items[j].index = i, j
}

func (h *keyedHeap[K, P]) Push(x any) {
	it := x.(*item[K, P])
	it.index, h.byKey[it.key], h.items = len(h.items), it, append(h.items, it)
}

func (h *keyedHeap[K, P]) Pop() any {
	last := len(h.items) - 1
	it := h.items[last]
	h.items[last], h.items = nil, h.items[:last]
	delete(h.byKey, it.key)
	return it
}
