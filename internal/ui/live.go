package ui

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// A live page has a second form: with ?watch=INDEX it is a stream of server-sent events,
// under the same rule. They carry no records, and only tell the script to fetch the page again.
const (
	watchParam = "watch"
	// refreshHeader marks those fetches.
	refreshHeader = "X-Drover-Refresh"

	minRefreshGap = time.Second
	// keepAliveEvery keeps proxies from closing a quiet stream.
	keepAliveEvery = 15 * time.Second
)

// watcher waits for a change that concerns a page, and returns the index to wait after next.
type watcher func(structs.Wait) (changed bool, next uint64, err error)

func (v *visit) refreshes() bool { return v.r.Header.Get(refreshHeader) != "" }

func (v *visit) watchLink() string {
	return v.with(watchParam, strconv.FormatUint(v.st.Index(), 10))
}

func (v *visit) streamChanges() error {
	after, err := numberIn(v.query, watchParam)
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/event-stream")
	v.w.Header().Set("X-Accel-Buffering", "no") // or nginx holds the events back
	if v.r.Method == http.MethodGet {
		v.announceChanges(uint64(after))
	}
	return nil
}

// announceChanges just ends the stream at a failure. The script then fetches the page, which says what is wrong.
func (v *visit) announceChanges(after uint64) {
	watch := v.route.watch(v)
	wait := structs.Wait{After: max(after, 1), Timeout: keepAliveEvery, Stale: true}
	for err := error(nil); err == nil && v.send([]byte(":\n\n")); {
		var changed bool
		if changed, wait.After, err = watch(wait); err == nil && changed {
			wait.After, err = v.announceChange()
		}
	}
}

// announceChange returns the index of the present, as the fetch that follows will show all
// up to that. So a busy cluster costs one event a second, however much has happened.
func (v *visit) announceChange() (uint64, error) {
	_, now, err := v.Server.Read(v.ctx, state.TopicAll(), structs.Wait{Stale: true})
	if err != nil {
		return 0, err
	}
	v.send(fmt.Appendf(nil, "data: %d\n\n", now))
	select {
	case <-time.After(minRefreshGap):
	case <-v.ctx.Done():
	}
	return now, v.ctx.Err()
}

// onEvents watches the server's event stream, which leaves out what the caller may not read.
func (v *visit) onEvents(namespace, key string, topics ...structs.EventTopic) watcher {
	filter := structs.EventFilter{Namespace: namespace, Topics: map[structs.EventTopic][]string{}}
	for _, topic := range topics {
		filter.Topics[topic] = []string{key}
	}
	return func(wait structs.Wait) (bool, uint64, error) {
		events, next, err := v.Server.Events(v.ctx, filter, wait)
		if errors.Is(err, structs.ErrConflict) { // More has happened than the server keeps.
			return true, next, nil
		}
		return len(events) > 0, next, err
	}
}

// onTopic is for records that have no events, or none that the caller may read.
func (v *visit) onTopic(topic state.Topic) watcher {
	return func(wait structs.Wait) (bool, uint64, error) {
		_, index, err := v.Server.Read(v.ctx, topic, wait)
		return index > wait.After, max(index, wait.After), err
	}
}

const anyKey = "*"

func watchJobs(v *visit) watcher {
	return v.onEvents(v.namespace(), anyKey, structs.TopicJob, structs.TopicAllocation, structs.TopicEvaluation, structs.TopicDeployment)
}

func watchJobList(v *visit) watcher {
	if v.showsUnreadJobs(func(namespace string) bool { return v.caller().May(namespace, acl.ListJobs) }) {
		return v.onTopic(state.TopicJobs())
	}
	return watchJobs(v)
}

// showsUnreadJobs reports whether a page tells of a namespace whose jobs' events are kept from the caller.
func (v *visit) showsUnreadJobs(shows func(namespace string) bool) bool {
	for namespace := range v.st.Namespaces("") {
		if shows(namespace.Name) && !v.caller().May(namespace.Name, acl.ReadJob) {
			return true
		}
	}
	return false
}

func watchJob(v *visit) watcher {
	key := v.jobKey()
	if job := v.st.Job(key); job != nil && job.IsParent() { // Its page lists its children.
		key.ID = anyKey
	}
	return v.onEvents(key.Namespace, key.ID, structs.TopicAll)
}

func watchJobVersions(v *visit) watcher {
	return v.onEvents(v.jobKey().Namespace, v.jobKey().ID, structs.TopicJob, structs.TopicDeployment)
}

func watchAllocation(v *visit) watcher {
	return v.onEvents(allNamespaces, v.id(), structs.TopicAllocation)
}

func watchNodes(v *visit) watcher {
	if v.showsUnreadJobs(func(string) bool { return true }) { // All of them add to what a node has reserved.
		return v.onTopic(state.TopicAll())
	}
	return v.onEvents(allNamespaces, anyKey, structs.TopicNode, structs.TopicAllocation, structs.TopicMaintenance)
}

func watchWindows(v *visit) watcher {
	return v.onEvents(allNamespaces, anyKey, structs.TopicMaintenance)
}

func watchServices(v *visit) watcher { return v.onEvents(v.namespace(), anyKey, structs.TopicService) }

func watchVariables(v *visit) watcher { return v.onTopic(state.TopicVariables(v.namespace())) }

func watchVariable(v *visit) watcher { return v.onTopic(state.TopicVariable(v.variableKey())) }
