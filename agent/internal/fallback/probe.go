package fallback

import (
	"context"
	"fmt"
	"time"
)

// ProbeTimeout is when a checker's context ends.
const ProbeTimeout = 10 * time.Second

// Readiness is what one look at a version found.
type Readiness struct {
	Ready           bool
	Reason, Message string // why it is not
}

// Unanswered is how things stand while a checker has yet to return.
var Unanswered = Readiness{Reason: "CheckerSilent", Message: "the readiness checker has not answered"}

// Ask calls a checker, which may hang or panic, on a goroutine of its own. Nobody has to wait for the answer.
func Ask(ctx context.Context, check func(context.Context) Readiness) <-chan Readiness {
	answers := make(chan Readiness, 1)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, ProbeTimeout)
		defer cancel()
		answer := Unanswered
		defer func() {
			if cause := recover(); cause != nil {
				answer = Readiness{Reason: "CheckerPanicked", Message: fmt.Sprint("the readiness checker panicked: ", cause)}
			}
			answers <- answer
		}()
		answer = check(ctx)
	}()
	return answers
}
