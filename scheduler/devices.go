package scheduler

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sched/drover/internal/constraint"
	"github.com/drover-sched/drover/internal/match"
	"github.com/drover-sched/drover/structs"
)

// maxDeviceChoices bounds the search for a way to meet several device requests on one node.
const maxDeviceChoices = 256

// deviceRequest is a [structs.DeviceRequest], prepared.
type deviceRequest struct {
	structs.DeviceRequest
	task    string
	demands []func(device) bool
	likings []func(device) bool // parallel to Affinities
}

// device is one instance with its group, as constraints see it.
type device struct {
	group *structs.DeviceGroup
	id    string
}

func (d device) resolve(text string) (string, bool) {
	name, isReference := match.ReferenceName(text)
	if !isReference {
		return text, true
	}
	switch name {
	case "device.vendor":
		return d.group.Model.Vendor, true
	case "device.type":
		return d.group.Model.Type, true
	case "device.model":
		return d.group.Model.Name, true
	case "device.ids":
		return d.id, true
	}
	value, found := d.group.Attributes[strings.TrimPrefix(name, "device.attr.")]
	return value, found
}

func newDeviceRequest(task string, wanted structs.DeviceRequest) deviceRequest {
	r := deviceRequest{DeviceRequest: wanted, task: task}
	for _, c := range wanted.Constraints {
		r.demands = append(r.demands, compileForDevices(c))
	}
	for _, a := range wanted.Affinities {
		r.likings = append(r.likings, compileForDevices(a.Constraint))
	}
	return r
}

func compileForDevices(c structs.Constraint) func(device) bool {
	// A set of IDs names the instances to choose from, and each is tested alone.
	if name, _ := match.ReferenceName(c.Attribute); name == "device.ids" && strings.HasPrefix(c.Operator, "set_contains") {
		c.Operator = "set_contains_any"
	}
	return constraint.Compile(c, match.CompileWithUnits, device.resolve)
}

func (r *deviceRequest) names(model structs.DeviceModel) bool {
	return r.Name == model.Type || r.Name == model.Vendor+"/"+model.Type || r.Name == model.String()
}

// liking sums the weights of the affinities that a device meets.
func (r *deviceRequest) liking(d device) (sum int) {
	for i, likes := range r.likings {
		if likes(d) {
			sum += r.Affinities[i].Weight
		}
	}
	return sum
}

// deviceOffer is enough instances of one model to meet a request.
type deviceOffer struct {
	model  structs.DeviceModel
	ids    []string
	liking int
}

// offers returns the ways in which a node can meet the request, best first.
func (r *deviceRequest) offers(node *structs.Node, free func(structs.DeviceModel, string) bool) (offers []deviceOffer) {
	for i := range node.Devices {
		group := &node.Devices[i]
		if !r.names(group.Model) {
			continue
		}
		var ids []string
		for _, instance := range group.Instances {
			fails := func(demand func(device) bool) bool { return !demand(device{group, instance.ID}) }
			if instance.Healthy && free(group.Model, instance.ID) && !slices.ContainsFunc(r.demands, fails) {
				ids = append(ids, instance.ID)
			}
		}
		if len(ids) >= r.Count {
			slices.SortStableFunc(ids, func(a, b string) int { return cmp.Compare(r.liking(device{group, b}), r.liking(device{group, a})) })
			offers = append(offers, deviceOffer{group.Model, slices.Clone(ids[:r.Count]), r.liking(device{group, ids[0]})})
		}
	}
	slices.SortStableFunc(offers, func(a, b deviceOffer) int { return cmp.Compare(b.liking, a.liking) })
	return offers
}

// devicesRule holds for a node that could meet the requests if it were empty.
func devicesRule(requests []deviceRequest) rule {
	parts := []string{"devices"}
	for _, r := range requests {
		parts = append(parts, fmt.Sprintf("%q %d %q", r.Name, r.Count, r.Constraints))
	}
	return rule{key: ruleKey(parts...), reason: "missing devices", holds: func(node *structs.Node) bool {
		return (&claimer{node: node}).claimDevices(requests, new(maxDeviceChoices))
	}}
}

// claimDevices gives each request its best offer that leaves the later ones some.
func (c *claimer) claimDevices(requests []deviceRequest, choicesLeft *int) bool {
	if len(requests) == 0 {
		return true
	}
	before := c.claims.Devices
	for _, offer := range requests[0].offers(c.node, c.deviceFree) {
		c.claims.Devices = append(before, structs.DeviceClaim{Task: requests[0].task, Model: offer.model, IDs: offer.ids})
		if c.claimDevices(requests[1:], choicesLeft) {
			return true
		}
		if *choicesLeft--; *choicesLeft <= 0 {
			break
		}
	}
	c.claims.Devices = before
	return false
}

func (c *claimer) deviceFree(model structs.DeviceModel, id string) bool {
	own := func(d structs.DeviceClaim) bool { return d.Model == model && slices.Contains(d.IDs, id) }
	return !c.used.HoldsDevice(model, id) && !slices.ContainsFunc(c.claims.Devices, own)
}

// deviceLiking sums the affinities that a node's best free devices would meet.
func (r *request) deviceLiking(node *structs.Node, used structs.Usage) (sum int) {
	c := claimer{node: node, used: used}
	for i := range r.devices {
		if wanted := &r.devices[i]; wanted.likings != nil {
			if offers := wanted.offers(node, c.deviceFree); offers != nil {
				sum += offers[0].liking
			}
		}
	}
	return sum
}
