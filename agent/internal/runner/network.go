package runner

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/structs"
)

func hasOwnNetwork(group *structs.Group) bool {
	return group.Network.Mode != "" && group.Network.Mode != "host"
}

// openNetwork returns the group's own network, or nil if it uses the host's.
// The driver is asked before each start, as a reboot takes the network with it.
func (r *Runner) openNetwork(ctx context.Context) (*driver.Network, error) {
	alloc, group, host := r.Alloc(), r.group(), r.cfg.Host()
	if !hasOwnNetwork(group) {
		return nil, nil
	}
	r.networking.Lock()
	defer r.networking.Unlock()
	maker, err := r.networker(group, host.Node)
	if err != nil {
		return nil, err
	}
	spec := driver.NetworkSpec{
		NodeID: host.Node.ID, AllocID: alloc.ID, Mode: group.Network.Mode, DNS: group.Network.DNS,
		Hostname: host.ForGroup(alloc).Expand(group.Network.Hostname),
	}
	if alloc.Claims != nil {
		spec.Ports = alloc.Claims.Ports
	}
	network, err := r.cfg.Drivers[maker].(driver.Networker).OpenNetwork(ctx, spec)
	if err != nil {
		return nil, err
	}
	network.Driver = maker
	r.mu.Lock()
	old := r.network
	r.network = &network
	r.mu.Unlock()
	if old != nil && old.Namespace != network.Namespace { // Whatever still runs is cut off, in the old one.
		for _, t := range r.tasksThat((*task).isRunning) {
			offer(t.interrupts, networkRemade)
		}
	}
	r.advertise()
	return &network, nil
}

// networker names the driver that makes the group's network: the one that made
// it before, or one of its tasks', or else any that works here.
func (r *Runner) networker(group *structs.Group, node *structs.Node) (string, error) {
	var preferred []string
	if network := r.currentNetwork(); network != nil {
		preferred = append(preferred, network.Driver)
	}
	for _, task := range group.Tasks {
		preferred = append(preferred, task.Driver)
	}
	for i, name := range slices.Concat(preferred, slices.Sorted(maps.Keys(r.cfg.Drivers))) {
		if _, can := r.cfg.Drivers[name].(driver.Networker); can && (i < len(preferred) || node.Drivers[name].Healthy) {
			return name, nil
		}
	}
	return "", errors.New(`network mode "` + group.Network.Mode + `" needs a container engine, and this node has none`)
}

func (r *Runner) currentNetwork() *driver.Network {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.network
}

// closeNetwork does not go by whether one was opened: an opening that was cut
// short may have left it, and it would keep the ports from their next owner.
func (r *Runner) closeNetwork() {
	group := r.group()
	if !hasOwnNetwork(group) || r.left() {
		return
	}
	name, _ := r.networker(group, r.cfg.Host().Node) // With no such driver, none was made.
	maker, known := r.cfg.Drivers[name].(driver.Networker)
	if !known {
		return
	}
	ctx, cancel := context.WithTimeout(r.present, removalTimeout)
	defer cancel()
	if err := maker.CloseNetwork(ctx, r.cfg.Host().Node.ID, r.dir.ID()); err != nil {
		r.log.Warn("cannot remove the allocation's network", "error", err)
	}
}
