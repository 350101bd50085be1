package httpapi

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// stallTimeout is how long a reader of events may take to accept one chunk.
const stallTimeout = 30 * time.Second

var eventTopics = []structs.EventTopic{
	structs.TopicAllocation, structs.TopicDeployment, structs.TopicEvaluation,
	structs.TopicJob, structs.TopicMaintenance, structs.TopicNode, structs.TopicNodePool, structs.TopicService, structs.TopicAll,
}

// streamEvents pulls events from the server at its reader's pace, so a slow
// reader holds up only this goroutine.
func streamEvents(c *call) error {
	filter, err := c.eventFilter()
	if err != nil {
		return err
	}
	after, err := c.eventStart()
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", "application/json")
	c.w.Header().Set("Cache-Control", "no-cache")
	if c.r.Method == http.MethodHead {
		return nil
	}
	out := eventWriter{bufio.NewWriterSize(impatientWriter{c.w}, chunkBytes)}
	if err := c.relayEvents(out, filter, after); err != nil {
		if c.ctx.Err() != nil { // If the reader is still there, it was the server that gave up.
			err = gate.Explain(c.ctx, structs.ErrUnavailable.Withf("the server is stopping"))
		}
		out.encode(struct{ Error string }{err.Error()})
		out.text("\n")
		_ = out.Flush() // There is no other way to tell a reader that cannot be written to.
	}
	return nil
}

func (c *call) eventFilter() (structs.EventFilter, error) {
	filter := structs.EventFilter{Namespace: c.namespace(), Topics: map[structs.EventTopic][]string{}}
	for _, text := range c.query["topic"] {
		name, key, hasKey := strings.Cut(text, ":")
		topic := structs.EventTopic(name)
		switch {
		case !slices.Contains(eventTopics, topic):
			return filter, structs.ErrInvalid.Withf("topic: %s is not one of %v", fieldpath.Quote(name), eventTopics)
		case !hasKey:
			key = "*"
		case key == "":
			return filter, structs.ErrInvalid.Withf(`topic: %s has no key after its colon; give an ID or "*"`, fieldpath.Quote(text))
		}
		filter.Topics[topic] = append(filter.Topics[topic], key)
	}
	return filter, nil
}

// eventStart returns the index after which the stream begins.
func (c *call) eventStart() (uint64, error) {
	first, err := c.number("index")
	if err != nil {
		return 0, err
	}
	_, now, err := c.Server.Events(c.ctx, structs.EventFilter{}, structs.Wait{})
	switch floor := c.Server.EventFloor(); {
	case err != nil || first == 0:
		return now, err
	case first == 1:
		return floor, nil
	case first <= floor:
		return 0, structs.ErrConflict.Withf("index: the events from %d are no longer kept, only those from %d; read the state afresh", first, floor+1)
	}
	return first - 1, nil
}

// relayEvents writes events until the reader is gone, or returns why it cannot go on.
func (c *call) relayEvents(out eventWriter, filter structs.EventFilter, after uint64) error {
	for out.heartbeat(); out.Flush() == nil; {
		events, next, err := c.Server.Events(c.ctx, filter, structs.Wait{After: after, Timeout: heartbeatEvery})
		if err != nil {
			return err
		}
		st, err := c.current()
		if err != nil {
			return err
		}
		if after = next; len(events) == 0 {
			out.heartbeat()
		}
		out.lines(st, events)
	}
	return nil
}

// eventWriter writes Nomad's framing. Its first failure is kept for Flush to return.
type eventWriter struct{ *bufio.Writer }

func (w eventWriter) text(text string) { _, _ = w.WriteString(text) }

func (w eventWriter) heartbeat() { w.text("{}\n") }

func (w eventWriter) encode(value any) {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err) // The server logs it and breaks the connection, so no event is skipped unseen.
	}
	_, _ = w.Write(encoded)
}

// lines writes a line for each index. It goes event by event, as one plan can make thousands.
func (w eventWriter) lines(st *state.Snapshot, events []structs.Event) {
	for i, event := range events {
		if i == 0 || events[i-1].Index != event.Index {
			w.text(fmt.Sprintf(`{"Index":%d,"Events":[`, event.Index))
		}
		w.encode(wire.FromEvent(st, event))
		if i+1 < len(events) && events[i+1].Index == event.Index {
			w.text(",")
		} else {
			w.text("]}\n")
		}
	}
}

// impatientWriter sends each write at once, and fails if the client does not take it in time.
type impatientWriter struct{ to http.ResponseWriter }

func (w impatientWriter) Write(data []byte) (int, error) {
	control := http.NewResponseController(w.to)
	if err := control.SetWriteDeadline(time.Now().Add(stallTimeout)); err != nil {
		return 0, err
	}
	n, err := w.to.Write(data)
	if err != nil {
		return n, err
	}
	return n, control.Flush()
}
