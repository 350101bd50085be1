package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

func (a *app) eventStream() *cobra.Command {
	cmd := &cobra.Command{
		Use: "stream [flags]", Short: "Print changes as they happen",
		Long: `Print a line for each change, until interrupted.

The topics are Job, Deployment, Evaluation, Allocation, Service, Node, NodePool and Maintenance. A key
is the whole ID of a record or of its job or deployment, or the name of a service or a window.`,
		Example: "  drover event stream\n  drover event stream -topic Deployment:web -topic Node -json",
		Args:    takes(0, 0),
	}
	asJSON := jsonFlag(cmd)
	topics := cmd.Flags().StringArray("topic", nil, "only this `TOPIC[:KEY]`; may be repeated")
	index := cmd.Flags().Uint64("index", 0, "start at this `INDEX` and not the present; 1 means the oldest that is kept")
	return a.remote(cmd, func(s *session, _ []string) error {
		params := url.Values{"topic": *topics, "index": {strconv.FormatUint(*index, 10)}}
		stream, err := s.client.Raw().Response("/v1/event/stream?"+params.Encode(), s.query())
		if err != nil {
			return err
		}
		defer stream.Close()
		if err := s.printEvents(stream, *asJSON); !s.interrupted() {
			return err
		}
		return nil
	})
}

// eventBatch is a line of the stream: the events of one index, a heartbeat or the last word.
type eventBatch struct {
	Index  uint64
	Events []json.RawMessage
	Error  string
}

func (s *session) printEvents(stream io.Reader, asJSON bool) error {
	var resume string
	for lines := json.NewDecoder(stream); s.out.Failure() == nil; {
		var batch eventBatch
		err := lines.Decode(&batch)
		if err == nil && batch.Error != "" {
			err = errors.New(batch.Error)
		}
		if err != nil {
			return fmt.Errorf("the stream has ended: %w%s", err, resume)
		}
		for _, event := range batch.Events {
			if err := s.printEvent(event, asJSON); err != nil {
				return err
			}
			resume = fmt.Sprintf("\nTo go on from here, give -index %d", batch.Index+1)
		}
	}
	return s.out.Failure()
}

func (s *session) printEvent(raw json.RawMessage, asJSON bool) error {
	if asJSON {
		s.out.Linef("%s", raw)
		return nil
	}
	var event wire.Event
	if err := json.Unmarshal(raw, &event); err != nil {
		return fmt.Errorf("cannot read an event: %w", err)
	}
	s.out.Linef("%-6d  %-11s  %-25s  %s", event.Index, event.Topic, event.Type, s.eventSummary(event))
	return nil
}

func (s *session) eventSummary(event wire.Event) string {
	switch p, id := event.Payload, s.id(event.Key); {
	case p.Deleted:
		return event.Key + ": deleted"
	case p.Job != nil:
		return fmt.Sprintf("%s: version %d", event.Key, valueOf(p.Job.Version))
	case p.Allocation != nil:
		return fmt.Sprintf("%s (%s): desired %s, %s", id, p.Allocation.Name, p.Allocation.DesiredStatus,
			words.Aside(p.Allocation.ClientStatus, healthText(p.Allocation.DeploymentStatus)))
	case p.Evaluation != nil:
		return fmt.Sprintf("%s (%s): %s, %s", id, p.Evaluation.JobID, p.Evaluation.TriggeredBy, p.Evaluation.Status)
	case p.Deployment != nil:
		return fmt.Sprintf("%s (%s): %s", id, p.Deployment.JobID, p.Deployment.StatusDescription)
	case p.Service != nil:
		return s.serviceEventSummary(event)
	case p.Window != nil || p.Offer != nil:
		return windowEventSummary(event)
	case p.Node != nil && p.Node.LastDrain != nil && event.Type == "NodeDrain":
		return fmt.Sprintf("%s (%s): %s", id, p.Node.Name, p.Node.LastDrain.Status)
	case p.Node != nil:
		return fmt.Sprintf("%s (%s): %s, %s", id, p.Node.Name, p.Node.Status, p.Node.SchedulingEligibility)
	}
	return event.Key
}

func (s *session) serviceEventSummary(event wire.Event) string {
	instance := event.Payload.Service
	status := string(instance.Status)
	if event.Type == structs.EventServiceDeregistered {
		status = "withdrawn"
	}
	address := net.JoinHostPort(instance.Address, strconv.Itoa(instance.Port))
	return fmt.Sprintf("%s (%s) at %s: %s", instance.ServiceName, s.id(instance.AllocID), address, status)
}
