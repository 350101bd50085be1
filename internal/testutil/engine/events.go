package engine

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/client"
)

// AwaitOOM returns once the engine knows that a container with some text in its name has run
// out of memory. If the container ends at that very moment, a busy engine may never know.
func (e *Engine) AwaitOOM(t testing.TB, inName string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	found := e.Client.Events(ctx, client.EventsListOptions{Since: "1", Filters: client.Filters{}.Add("event", "oom")})
	for {
		select {
		case event := <-found.Messages:
			if strings.Contains(event.Actor.Attributes["name"], inName) {
				return
			}
		case err := <-found.Err:
			t.Fatalf("the engine tells of no lack of memory: %v", err)
		}
	}
}
