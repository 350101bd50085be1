package replica

import (
	"cmp"
	"maps"
	"sync"
	"time"

	autopilot "github.com/hashicorp/raft-autopilot"
)

// status is what a server says of itself.
type status struct {
	ID, Address                       string
	Name, Region, Datacenter, Version string
	Cluster                           string
	Expect                            int
	Leaving                           bool
	Keys                              string            // their digest
	Others                            map[string]string // the addresses of those that it has lately heard from, by ID
	Raft                              autopilot.ServerStats
}

// sighting is a status, and when it was given.
type sighting struct {
	status
	at time.Time
}

const (
	// A server is alive for aliveFor after it was last heard from, and is still
	// called for rememberFor if it is not in raft's configuration.
	aliveFor    = 4 * time.Second
	rememberFor = 15 * time.Second
)

func (s sighting) alive() bool { return time.Since(s.at) < aliveFor }

// directory is the last that was heard from each other server. Its zero value is empty.
type directory struct {
	mu   sync.Mutex
	seen map[string]sighting
}

func (d *directory) note(s status) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.seen == nil {
		d.seen = map[string]sighting{}
	}
	// One that has started afresh takes the place of its former self.
	maps.DeleteFunc(d.seen, func(_ string, old sighting) bool { return old.Address == s.Address })
	d.seen[s.ID] = sighting{s, time.Now()}
}

func (d *directory) forget(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.seen, id)
}

// find returns the zero value for a server that has not been heard from.
func (d *directory) find(id string) sighting {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.seen[id]
}

func (d *directory) recent() map[string]sighting {
	d.mu.Lock()
	defer d.mu.Unlock()
	recent := map[string]sighting{}
	for id, s := range d.seen {
		if time.Since(s.at) < rememberFor {
			recent[id] = s
		}
	}
	return recent
}

func (d *directory) addresses() map[string]string {
	addresses := map[string]string{}
	for id, s := range d.recent() {
		addresses[id] = s.Address
	}
	return addresses
}

// addressOf prefers a server's own word to raft's configuration, so that servers
// find each other again even if most have moved.
func (r *Replica) addressOf(id, configured string) string {
	if id == r.id {
		return r.ownAddress()
	}
	return cmp.Or(r.directory.find(id).Address, configured)
}
