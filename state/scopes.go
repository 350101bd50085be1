package state

import (
	"cmp"

	"github.com/drover-sched/drover/structs"
)

// everyNamespace stands for all of them, in a topic or a listing.
const everyNamespace = "*"

// scope is when the variables and the services of one namespace last changed,
// so that its readers are not woken by the others'. Its fields are stored in
// snapshots by name.
type scope struct {
	Namespace      string
	VariablesIndex uint64
	ServicesIndex  uint64
}

// scoped returns the topic of one namespace's part of a list.
func scoped(part, list topicKind, namespace string) Topic {
	if namespace == everyNamespace {
		return Topic{kind: list}
	}
	return Topic{part, structs.JobKey{Namespace: namespace}}
}

// A topic that has no index of its own takes that of the next wider one. That
// is never lower than its own was, so a deletion counts as a change.

func (v *View) variablesIndex(topic Topic) uint64 {
	if variable := v.Variable(structs.VariableKey{Namespace: topic.key.Namespace, Path: topic.key.ID}); variable != nil {
		return variable.ModifyIndex
	}
	return cmp.Or(orZero(v.scopes.get(topic.key.Namespace)).VariablesIndex, v.counters.ListIndex[listVariables], firstIndex)
}

func (v *View) servicesIndex(topic Topic) uint64 {
	if r := v.catalog.services.get(structs.ServiceKey{Namespace: topic.key.Namespace, Name: topic.key.ID}); r != nil {
		return r.index
	}
	return cmp.Or(orZero(v.scopes.get(topic.key.Namespace)).ServicesIndex, v.counters.ListIndex[listServices], firstIndex)
}

func (w *Writer) touchVariable(key structs.VariableKey) {
	w.topics = append(w.topics, TopicVariable(key))
	w.touch(TopicVariables(key.Namespace), &w.editScope(key.Namespace).VariablesIndex)
	w.touchList(listVariables)
}

func (w *Writer) touchService(key structs.ServiceKey) {
	w.touch(TopicService(key), &w.catalog.services.edit(key).index)
	w.touch(TopicServices(key.Namespace), &w.editScope(key.Namespace).ServicesIndex)
	w.touchList(listServices)
}

func (w *Writer) editScope(namespace string) *scope {
	r := w.scopes.edit(namespace)
	r.Namespace = namespace
	return r
}
