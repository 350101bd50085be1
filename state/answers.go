package state

import (
	"iter"
	"time"

	"github.com/drover-sched/drover/structs"
)

// Answer is what a write was answered with, kept so that a repeat of its request
// changes nothing. A caller has one request at a time in a slot, and numbers them.
type Answer struct {
	Slot    string         // names the caller, and one of its concurrent requests
	Seq     uint64         // numbers the requests in that slot
	Encoded []byte         // the result, in MessagePack
	Refusal *structs.Error // nil unless it was refused
	Time    time.Time      // when it was stored
}

// PutAnswer replaces the answer in a slot.
type PutAnswer struct {
	Answer Answer // its Time is set as it is stored
}

func (c PutAnswer) apply(w *Writer) {
	c.Answer.Time = w.time
	*w.answers.edit(c.Answer.Slot) = &c.Answer
}

// ForgetAnswers empties slots.
type ForgetAnswers struct {
	Slots []string // see [Answer]
}

func (c ForgetAnswers) apply(w *Writer) {
	for _, slot := range c.Slots {
		w.answers.delete(slot)
	}
}

// Answer returns the last answer in a slot.
func (v *View) Answer(slot string) *Answer { return orZero(v.answers.get(slot)) }

// Answers yields all that are kept, in order of slot.
func (s *Snapshot) Answers() iter.Seq[*Answer] { return present(s.answers.all(), orZero) }
