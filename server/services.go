package server

import (
	"context"

	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Services lists the services of a namespace, or with "*" of all, that have
// instances, in order. A wait ends at a change to any of those instances.
func (s *Server) Services(ctx context.Context, namespace string, wait structs.Wait) ([]structs.ServiceSummary, uint64, error) {
	all := structs.ServiceKey{Namespace: namespace}.OrDefault()
	return query(ctx, s, state.TopicServices(all.Namespace), wait, func(st *state.Snapshot) ([]structs.ServiceSummary, error) {
		caller := gate.CallerOf(ctx)
		return chosenFrom(st.Services(all), func(service structs.ServiceSummary) bool { return caller.SeesServices(service.Namespace) }), nil
	})
}

// Service returns a service's instances, sick ones too, in ID order. Having none
// is not an error. A wait ends when one comes, goes or changes.
func (s *Server) Service(ctx context.Context, key structs.ServiceKey, wait structs.Wait) ([]structs.ServiceInstance, uint64, error) {
	key = key.OrDefault()
	return query(ctx, s, state.TopicService(key), wait, func(st *state.Snapshot) (instances []structs.ServiceInstance, _ error) {
		for instance := range st.ServiceInstances(key, "") {
			instances = append(instances, *instance)
		}
		return instances, nil
	})
}
