package wire

import (
	"github.com/drover-sched/drover/structs"
)

// unhealthyTag marks a sick instance, for proxies that can choose only by tag.
const unhealthyTag = "drover.unhealthy"

// ServiceInstance is Nomad's ServiceRegistration, and after that drover's own
// fields. It embeds nothing, so that a filter can name any of them.
type ServiceInstance struct {
	ID          string
	ServiceName string
	Namespace   string
	NodeID      string
	Datacenter  string
	JobID       string
	AllocID     string
	Tags        []string
	Address     string
	Port        int
	CreateIndex uint64
	ModifyIndex uint64

	NodeName string
	Meta     map[string]string
	Status   structs.CheckStatus // the worst of its checks
	Checks   []structs.CheckState
}

// FromServiceInstance returns an instance.
func FromServiceInstance(i *structs.ServiceInstance) *ServiceInstance {
	tags := append([]string{}, i.Tags...)
	if !i.Healthy() {
		tags = append(tags, unhealthyTag)
	}
	return &ServiceInstance{
		ID: i.ID, ServiceName: i.Name, Namespace: i.Job.Namespace, NodeID: i.NodeID, Datacenter: i.Datacenter,
		JobID: i.Job.ID, AllocID: i.AllocID, Tags: tags, Address: i.Address, Port: i.Port,
		CreateIndex: i.CreateIndex, ModifyIndex: i.ModifyIndex,
		NodeName: i.NodeName, Meta: i.Meta, Status: i.Status(), Checks: append([]structs.CheckState{}, i.Checks...),
	}
}

// NamespaceServices is the services of one namespace.
type NamespaceServices struct {
	Namespace string
	Services  []ServiceStub
}

// ServiceStub is Nomad's ServiceRegistrationStub, with counts of its instances.
type ServiceStub struct {
	ServiceName string
	Tags        []string
	Instances   int
	Healthy     int
}

// FromServices groups services, which are in key order, by namespace.
func FromServices(services []structs.ServiceSummary) []NamespaceServices {
	groups := []NamespaceServices{}
	for i, s := range services {
		if i == 0 || services[i-1].Namespace != s.Namespace {
			groups = append(groups, NamespaceServices{Namespace: s.Namespace})
		}
		group := &groups[len(groups)-1]
		group.Services = append(group.Services, ServiceStub{s.Name, append([]string{}, s.Tags...), s.Instances, s.Healthy})
	}
	return groups
}
