package engine

import (
	"errors"
	"fmt"
	"time"

	"github.com/drover-sched/drover/internal/codec"
	"github.com/drover-sched/drover/internal/pqueue"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// An answer is kept for at least answerLife, and at most a quarter longer.
const answerLife = time.Hour

// Once decides a request unless it has been applied already, and then answers as
// it did before. The answer commits together with the change.
//
// A request that is refused or changes nothing leaves no record, unless it is a
// repeat: an earlier attempt may then still be on its way, and would meet a later state.
func Once[T any](e *Engine, slot string, seq uint64, isRepeat bool, decide func(*Engine) (T, error)) (answer T, err error) {
	switch last := e.state.Answer(slot); {
	case last == nil || last.Seq < seq:
	case last.Seq > seq:
		return answer, structs.ErrConflict.Withf("the request has arrived after its caller gave up on it")
	case last.Refusal != nil:
		return answer, last.Refusal
	default:
		if err = codec.NewDecoder(last.Encoded).Decode(&answer); err != nil {
			err = fmt.Errorf("another kind of request was made under the same ID: %w", err)
		}
		return answer, err
	}
	before := e.Index()
	answer, err = decide(e)
	refusal := finalRefusal(err)
	if changed := e.Index() > before; (changed || isRepeat) && (err == nil || refusal != nil) {
		put := state.PutAnswer{Answer: state.Answer{Slot: slot, Seq: seq, Encoded: codec.Append(nil, &answer), Refusal: refusal}}
		if changed {
			e.queue.Extend(e.now, put)
		} else {
			e.write(nil, put)
		}
		e.noteAnswer(e.now)
	}
	return answer, err
}

// finalRefusal returns nil for an error that leaves its caller to try again.
func finalRefusal(err error) *structs.Error {
	if errors.Is(err, structs.ErrOverloaded) || errors.Is(err, structs.ErrUnavailable) {
		return nil
	}
	refusal, _ := errors.AsType[*structs.Error](err)
	return refusal
}

func (e *Engine) noteAnswer(given time.Time) {
	e.answersDue = pqueue.Earliest(e.answersDue, given.Add(answerLife+answerLife/4))
}

func (e *Engine) forgetAnswers() {
	if e.answersDue.IsZero() || e.answersDue.After(e.now) {
		return
	}
	e.answersDue = time.Time{}
	var old []string
	for answer := range e.queue.Snapshot().Answers() {
		if e.now.Sub(answer.Time) >= answerLife {
			old = append(old, answer.Slot)
		} else {
			e.noteAnswer(answer.Time)
		}
	}
	if len(old) > 0 {
		e.write(nil, state.ForgetAnswers{Slots: old})
	}
}
