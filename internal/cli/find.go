package cli

import (
	"cmp"
	"fmt"
	"net/url"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/internal/httpapi/wire"
)

// findJob returns a job's ID, and the session for its namespace.
func (s *session) findJob(prefix string) (*session, string, error) {
	job, err := lookup[*api.JobListStub]{
		kind: "job", list: s.client.Jobs().List, known: s.jobIDs,
		id:       func(job *api.JobListStub) string { return job.ID },
		describe: func(job *api.JobListStub) string { return "in namespace " + job.Namespace },
		advice:   fmt.Sprintf("`%s` lists them", s.command("job status")),
	}.find(s, prefix)
	if err != nil {
		return nil, "", err
	}
	return s.in(job.Namespace), job.ID, nil
}

// onJob is remote for a command whose first argument names a job. It passes on the other arguments.
func (a *app) onJob(cmd *cobra.Command, run func(s *session, id string, args []string) error) *cobra.Command {
	return a.remote(cmd, func(s *session, args []string) error {
		s, id, err := s.findJob(args[0])
		if err != nil {
			return err
		}
		return run(s, id, args[1:])
	})
}

// readJob returns the job that a prefix names, and the session for its namespace.
func (s *session) readJob(prefix string) (*session, *api.Job, error) {
	s, id, err := s.findJob(prefix)
	if err != nil {
		return nil, nil, err
	}
	job, _, err := s.client.Jobs().Info(id, s.query())
	return s, job, err
}

func (s *session) jobIDs() (ids []string) {
	const enoughToSuggestFrom = 1000
	query := s.query()
	query.PerPage = enoughToSuggestFrom
	jobs, _, _ := s.client.Jobs().List(query) // a failure only costs the suggestion
	for _, job := range jobs {
		ids = append(ids, job.ID)
	}
	return ids
}

// anywhere widens a session to every namespace, unless one was asked for. It
// suits IDs that are unique across them.
func (s *session) anywhere() *session { return s.in(cmp.Or(s.namespace, api.AllNamespacesNamespace)) }

// findAlloc returns an allocation, and the session for its namespace.
func (s *session) findAlloc(prefix string) (*session, *api.Allocation, error) {
	s, alloc, err := s.findWholeAlloc(prefix)
	if err != nil {
		return nil, nil, err
	}
	return s, &alloc.Allocation, nil
}

// findWholeAlloc is findAlloc with drover's own fields.
func (s *session) findWholeAlloc(prefix string) (*session, *wire.Allocation, error) {
	stub, err := lookup[*api.AllocationListStub]{
		kind: "allocation", list: s.client.Allocations().List,
		id:       func(alloc *api.AllocationListStub) string { return alloc.ID },
		describe: func(alloc *api.AllocationListStub) string { return described(alloc.Name, alloc.ClientStatus) },
		advice:   "`drover job status JOB` lists a job's",
	}.find(s.anywhere(), prefix)
	if err != nil {
		return nil, nil, err
	}
	s = s.in(stub.Namespace)
	var reply struct {
		wire.Allocation
		Job apijob.Job
	}
	_, err = s.client.Raw().Query("/v1/allocation/"+url.PathEscape(stub.ID), &reply, s.query())
	reply.SetJob(&reply.Job)
	return s, &reply.Allocation, err
}

func (s *session) findEval(prefix string) (*wire.Evaluation, error) {
	return lookup[*wire.Evaluation]{
		kind: "evaluation", list: s.evalsAt("/v1/evaluations"),
		id:       func(eval *wire.Evaluation) string { return eval.ID },
		describe: func(eval *wire.Evaluation) string { return described(eval.JobID, eval.Status) },
		advice:   "`drover eval list` lists them",
	}.find(s.anywhere(), prefix)
}

// findDeployment returns a deployment, and the session for its namespace.
func (s *session) findDeployment(prefix string) (*session, *api.Deployment, error) {
	d, err := lookup[*api.Deployment]{
		kind: "deployment", list: s.client.Deployments().List,
		id:       func(d *api.Deployment) string { return d.ID },
		describe: func(d *api.Deployment) string { return described(d.JobID, d.Status) },
		advice:   "`drover deployment list` lists them",
	}.find(s.anywhere(), prefix)
	if err != nil {
		return nil, nil, err
	}
	return s.in(d.Namespace), d, nil
}

// latestDeployment returns nil if the job has none.
func (s *session) latestDeployment(jobID string) (*api.Deployment, error) {
	d, _, err := s.client.Jobs().LatestDeployment(jobID, s.query())
	return d, err
}

// findNode takes a node's name, or else the start of its ID. Names come first
// because one such as "db1" could be the start of another node's ID.
func (s *session) findNode(text string) (*api.NodeListStub, error) {
	byID := lookup[*api.NodeListStub]{
		kind: "node", list: s.client.Nodes().List,
		id:       func(node *api.NodeListStub) string { return node.ID },
		describe: func(node *api.NodeListStub) string { return described(node.Name, node.Status) },
		advice:   "`drover node status` lists them",
	}
	query := s.query()
	query.Filter = fmt.Sprintf("Name == %q", text)
	if named, _, err := byID.list(query); err == nil && len(named) > 0 {
		return byID.only(text, named)
	}
	return byID.find(s, text)
}
