package structs

// EventTopic is the kind of record that an event is about.
type EventTopic string

// The topics.
const (
	TopicAll         EventTopic = "*"           // only in a filter
	TopicJob         EventTopic = "Job"         // [Event.Job] is set
	TopicAllocation  EventTopic = "Allocation"  // [Event.Allocation] is set
	TopicEvaluation  EventTopic = "Evaluation"  // [Event.Evaluation] is set
	TopicDeployment  EventTopic = "Deployment"  // [Event.Deployment] is set
	TopicNode        EventTopic = "Node"        // [Event.Node] is set
	TopicNodePool    EventTopic = "NodePool"    // [Event.NodePool] is set
	TopicService     EventTopic = "Service"     // [Event.Service] is set
	TopicMaintenance EventTopic = "Maintenance" // [Event.Window] or [Event.Offer] is set
)

// EventType is what happened to a record.
type EventType string

// The types of event. All but those of maintenance are Nomad's.
const (
	EventJobRegistered   EventType = "JobRegistered"   // it has a new version
	EventJobDeregistered EventType = "JobDeregistered" // stopped, purged or collected

	EventAllocPlaced  EventType = "PlanResult"        // or stopped or updated by a plan
	EventAllocUpdated EventType = "AllocationUpdated" // by anything but a plan

	EventEvalUpdated EventType = "EvaluationUpdated" // or created

	EventDeploymentStatus    EventType = "DeploymentStatusUpdate" // it began, or its status or its targets changed
	EventDeploymentPromotion EventType = "DeploymentPromotion"    // canaries were promoted
	EventDeploymentProgress  EventType = "DeploymentAllocHealth"  // its counts of members changed

	EventNodeRegistered   EventType = "NodeRegistration"   // or changed its status
	EventNodeDeregistered EventType = "NodeDeregistration" // purged or collected
	EventNodeEligibility  EventType = "NodeEligibility"    // or its maintenance window changed
	EventNodeDrain        EventType = "NodeDrain"          // a drain began, changed or ended

	EventNodePoolPut     EventType = "NodePoolUpserted" // created or changed
	EventNodePoolDeleted EventType = "NodePoolDeleted"  // deleted

	EventServiceRegistered   EventType = "ServiceRegistration"   // or changed, if only in the status of a check
	EventServiceDeregistered EventType = "ServiceDeregistration" // an instance left the catalog

	EventWindowPut   EventType = "MaintenanceWindowUpserted" // or some of its machines changed their modes
	EventWindowEnded EventType = "MaintenanceWindowEnded"    // or called off
	EventOffer       EventType = "MaintenanceOffer"          // made or answered
)

// Event is one change to one record. Only the field of its topic is set: to the
// record after the change or, if it was deleted, before.
type Event struct {
	Index uint64    // of the change, which may make several events
	Type  EventType // what happened

	Job        *Job             // for TopicJob
	Allocation *Allocation      // for TopicAllocation
	Evaluation *Evaluation      // for TopicEvaluation
	Deployment *Deployment      // for TopicDeployment
	Node       *Node            // for TopicNode
	NodePool   *NodePool        // for TopicNodePool
	Service    *ServiceInstance // for TopicService
	Window     *Window          // without its offers, which have events of their own
	Offer      *Offer           // for EventOffer
}

// EventSubject says what an event is about.
type EventSubject struct {
	Topic     EventTopic // the kind of record
	Namespace string     // empty for nodes, pools and windows
	Key       string     // the record's ID
	Related   [2]string  // those of its job, and its deployment or service, if it has them
}

// Subject returns what the event is about.
func (e Event) Subject() EventSubject {
	switch {
	case e.Job != nil:
		return EventSubject{Topic: TopicJob, Namespace: e.Job.Namespace, Key: e.Job.ID}
	case e.Allocation != nil:
		a := e.Allocation
		return EventSubject{TopicAllocation, a.Job.Namespace, a.ID, [2]string{a.Job.ID, a.DeploymentID}}
	case e.Evaluation != nil:
		return EventSubject{TopicEvaluation, e.Evaluation.Job.Namespace, e.Evaluation.ID, [2]string{e.Evaluation.Job.ID}}
	case e.Deployment != nil:
		return EventSubject{TopicDeployment, e.Deployment.Job.Namespace, e.Deployment.ID, [2]string{e.Deployment.Job.ID}}
	case e.Node != nil:
		return EventSubject{Topic: TopicNode, Key: e.Node.ID}
	case e.NodePool != nil:
		return EventSubject{Topic: TopicNodePool, Key: e.NodePool.Name}
	case e.Service != nil:
		return EventSubject{TopicService, e.Service.Job.Namespace, e.Service.ID, [2]string{e.Service.Job.ID, e.Service.Name}}
	case e.Window != nil:
		return EventSubject{Topic: TopicMaintenance, Key: e.Window.Name}
	case e.Offer != nil:
		return EventSubject{TopicMaintenance, e.Offer.Job.Namespace, e.Offer.Window, [2]string{e.Offer.Job.ID}}
	}
	return EventSubject{}
}

// EventFilter chooses events. The zero value chooses all.
type EventFilter struct {
	Namespace string // empty or "*" means every one
	// Topics lists, for each topic wanted, the IDs of the records or of their
	// jobs, deployments or services. No IDs, or "*", means all.
	Topics map[EventTopic][]string
}
