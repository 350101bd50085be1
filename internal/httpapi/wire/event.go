package wire

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Event is one change in the event stream.
type Event struct {
	Topic      structs.EventTopic
	Type       structs.EventType
	Key        string
	Namespace  string
	FilterKeys []string
	Index      uint64
	Payload    EventPayload
}

// EventPayload holds the record of an event's topic.
type EventPayload struct {
	Job        *eventJob        `json:",omitempty"`
	Deleted    bool             `json:",omitempty"` // the job is gone, and not just stopped
	Allocation *Allocation      `json:",omitempty"`
	Evaluation *Evaluation      `json:",omitempty"`
	Deployment *api.Deployment  `json:",omitempty"`
	Node       *Node            `json:",omitempty"`
	NodePool   *plainPool       `json:",omitempty"`
	Service    *ServiceInstance `json:",omitempty"`
	Window     *Window          `json:",omitempty"` // without its offers
	Offer      *Offer           `json:",omitempty"`
}

// eventJob is a job that is encoded as [apijob.Job.ForJSON] gives it.
type eventJob struct{ *apijob.Job }

func (j *eventJob) MarshalJSON() ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // That is for the stream's own encoder to choose.
	err := encoder.Encode(j.ForJSON())
	return text.Bytes(), err
}

// plainPool has its duration as a number, the only form that Nomad's client decodes in an event.
type plainPool api.NodePool

// FromEvent returns an event. What its record does not hold, such as a job's
// status, comes from the state.
func FromEvent(st *state.Snapshot, e structs.Event) Event {
	subject := e.Subject()
	return Event{
		Topic: subject.Topic, Type: e.Type, Key: subject.Key, Namespace: subject.Namespace, Index: e.Index,
		FilterKeys: slices.DeleteFunc(subject.Related[:], func(key string) bool { return key == "" }),
		Payload:    payloadOf(st, e),
	}
}

func payloadOf(st *state.Snapshot, e structs.Event) (p EventPayload) {
	switch {
	case e.Job != nil:
		p.Job = &eventJob{FromJob(st, e.Job)}
		p.Job.Payload = nil // Nomad's client cannot decode an event that has one.
		// A stop makes a version at the event's index, and a deletion makes none.
		p.Deleted = e.Type == structs.EventJobDeregistered && e.Job.ModifyIndex != e.Index
	case e.Allocation != nil:
		p.Allocation = withoutJob(st, e.Allocation)
	case e.Evaluation != nil:
		p.Evaluation = FromEvaluation(e.Evaluation)
	case e.Deployment != nil:
		p.Deployment = FromDeployment(st, e.Deployment)
	case e.Node != nil:
		p.Node = FromNode(st, e.Node)
	case e.NodePool != nil:
		p.NodePool = (*plainPool)(FromNodePool(e.NodePool))
	case e.Service != nil:
		p.Service = FromServiceInstance(e.Service)
	case e.Window != nil:
		p.Window = FromWindow(e.Window)
	case e.Offer != nil:
		p.Offer = new(fromOffer(*e.Offer))
	}
	return p
}
