package httpapi

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

type instanceListing = listing[string, *structs.ServiceInstance]

// passing reports whether sick instances are to be left out. The flag needs no value.
func (c *call) passing() (bool, error) { return c.flag("passing", c.query.Has("passing")) }

func listServices(c *call) error {
	passing, err := c.passing()
	if err != nil {
		return err
	}
	st, err := c.read(state.TopicServices(c.namespace()))
	if err != nil {
		return err
	}
	services := slices.Collect(st.Services(structs.ServiceKey{Namespace: c.namespace(), Name: c.query.Get("prefix")}))
	caller := c.caller()
	unwanted := func(s structs.ServiceSummary) bool {
		return passing && s.Healthy == 0 || !caller.SeesServices(s.Namespace)
	}
	return c.reply(wire.FromServices(slices.DeleteFunc(services, unwanted)))
}

func listServiceInstances(c *call) error {
	key := structs.ServiceKey{Namespace: c.namespace(), Name: c.id}
	if key.Namespace != allNamespaces {
		return serveInstances(c, state.TopicService(key), func(st *state.Snapshot) (instanceListing, error) {
			return byName(func(from string) iter.Seq[*structs.ServiceInstance] { return st.ServiceInstances(key, from) }, instanceID, ""), nil
		})
	}
	return serveInstances(c, state.TopicServices(allNamespaces), func(st *state.Snapshot) (instanceListing, error) {
		var instances []*structs.ServiceInstance
		for namespace := range st.Namespaces("") {
			if c.caller().SeesServices(namespace.Name) {
				instances = slices.AppendSeq(instances, st.ServiceInstances(structs.ServiceKey{Namespace: namespace.Name, Name: c.id}, ""))
			}
		}
		return firstInstances(instances, len(instances), instanceID), nil
	})
}

func listJobServices(c *call) error {
	key := structs.JobKey{Namespace: c.namespace(), ID: c.id}
	return serveInstances(c, state.TopicServices(key.Namespace), func(st *state.Snapshot) (instanceListing, error) {
		if st.Job(key) == nil {
			return instanceListing{}, c.notFound("job")
		}
		return instancesOf(st, st.JobAllocations(key)...), nil
	})
}

func listAllocationServices(c *call) error {
	return serveInstances(c, state.TopicServices(allNamespaces), func(st *state.Snapshot) (instanceListing, error) {
		if alloc := st.Allocation(c.id); alloc != nil {
			return instancesOf(st, alloc), nil
		}
		return instanceListing{}, c.notFound("allocation")
	})
}

func refuseDeregistration(*call) error {
	return structs.ErrInvalid.Withf("an instance cannot be deleted: it is listed for exactly as long as its allocation serves it; stop the allocation instead")
}

// serveInstances is serveList, with the parameters passing and choose.
func serveInstances(c *call, topic state.Topic, from func(*state.Snapshot) (instanceListing, error)) error {
	passing, badPassing := c.passing()
	chosen, badChoice := param(c, "choose", choice{}, `a number and a key, such as "2|client-7"`, parseChoice)
	q, badQuery := c.listQuery()
	if err := cmp.Or(badPassing, badChoice, badQuery); err != nil {
		return err
	}
	return serveList(c, topic, func(st *state.Snapshot) instanceListing {
		l, err := from(st)
		l.entry, l.keep = instanceEntry, func(i *structs.ServiceInstance) bool { return !passing || i.Healthy() }
		if err == nil && chosen.count > 0 {
			l, err = chosen.among(c, l, q.filter)
		}
		if err != nil {
			l.scan = func(string, bool) (iter.Seq2[string, *structs.ServiceInstance], error) { return nil, err }
		}
		return l
	})
}

func instanceID(i *structs.ServiceInstance) string { return i.ID }

func instanceEntry(i *structs.ServiceInstance) any { return wire.FromServiceInstance(i) }

func instancesOf(st *state.Snapshot, allocs ...*structs.Allocation) instanceListing {
	var instances []*structs.ServiceInstance
	for _, alloc := range allocs {
		instances = append(instances, st.AllocationInstances(alloc)...)
	}
	return firstInstances(instances, len(instances), instanceID)
}

// firstInstances lists those that come first in the order of some key.
func firstInstances(instances []*structs.ServiceInstance, count int, keyOf func(*structs.ServiceInstance) string) instanceListing {
	keys := make(map[*structs.ServiceInstance]string, len(instances))
	for _, instance := range instances {
		keys[instance] = keyOf(instance)
	}
	slices.SortFunc(instances, func(a, b *structs.ServiceInstance) int { return cmp.Compare(keys[a], keys[b]) })
	instances = instances[:min(count, len(instances))]
	return byName(func(from string) iter.Seq[*structs.ServiceInstance] {
		at, _ := slices.BinarySearchFunc(instances, from, func(i *structs.ServiceInstance, key string) int { return cmp.Compare(keys[i], key) })
		return slices.Values(instances[at:])
	}, keyOf, "")
}

// choice picks some instances by rendezvous hashing: a key keeps its instances
// as others come and go, and different keys spread evenly.
type choice struct {
	count int
	key   string
}

func parseChoice(text string) (choice, error) {
	number, key, _ := strings.Cut(text, "|")
	count, err := strconv.Atoi(number)
	if err != nil || count < 1 || key == "" {
		return choice{}, strconv.ErrSyntax
	}
	return choice{count, key}, nil
}

// among chooses from what a listing and a filter select.
func (ch choice) among(c *call, l instanceListing, f *filter) (instanceListing, error) {
	var selected []*structs.ServiceInstance
	err := l.each(c, listQuery{filter: f}, func(_ string, instance *structs.ServiceInstance) bool {
		selected = append(selected, instance)
		return true
	})
	chosen := firstInstances(selected, ch.count, ch.rank)
	chosen.entry = l.entry
	return chosen, err
}

func (ch choice) rank(instance *structs.ServiceInstance) string {
	sum := sha256.Sum256([]byte(ch.key + "\x00" + instance.ID))
	return hex.EncodeToString(sum[:16])
}
