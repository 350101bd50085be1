package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/nomad/api"
)

// Nothing tells when a task starts to listen, so its ports are tried.
const (
	listenTimeout = 2 * time.Minute // a task may have to compile itself first
	dialInterval  = 50 * time.Millisecond
)

func (c *agentCommand) loadJobs(paths []string) (jobs []*jobFile, err error) {
	if len(paths) > 1 {
		c.inputs.strict = false // a variable may be meant for just one of them
	}
	for _, path := range paths {
		job, err := c.loadJob(path, c.inputs)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

// runDevJobs runs jobs in order, and says where they answer. If one fails, the
// agent stays up, so that the user can ask it why.
func (s *session) runDevJobs(jobs []*jobFile) {
	var announcing sync.WaitGroup
	defer announcing.Wait()
	for _, job := range jobs {
		s.out.Linef("")
		allocs, err := s.scopeTo(job).runDevJob(job)
		if s.interrupted() {
			return
		}
		if err != nil && !errors.Is(err, exitUnplaced) {
			s.printError(s.explain(err))
		}
		for _, alloc := range allocs {
			for _, port := range portsOf(alloc) {
				announcing.Go(func() { s.announce(alloc, port) })
			}
		}
	}
}

func (s *session) runDevJob(job *jobFile) ([]*api.Allocation, error) {
	evalID, err := s.submit(job, api.JobRegisterRequest{})
	switch {
	case err != nil:
		return nil, err
	case evalID == "":
		return nil, s.explainParent(*job.job.ID)
	}
	return s.followStart(evalID) // its address is of use long before it has proved healthy
}

// announce says where a port is once it takes connections.
func (s *session) announce(alloc *api.Allocation, port api.PortMapping) {
	where := portAddr(port)
	if err := awaitListener(s.ctx, where); err != nil {
		if !s.interrupted() {
			s.warn(fmt.Sprintf("nothing listens on port %q of %s, at %s; see `drover alloc logs -stderr %s`",
				port.Label, alloc.Name, where, s.id(alloc.ID)))
		}
		return
	}
	if slices.Contains([]string{"http", "https"}, port.Label) {
		where = port.Label + "://" + where
	}
	s.out.Linef("%s answers at %s", alloc.Name, where)
}

func awaitListener(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, listenTimeout)
	defer cancel()
	for {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", address); err == nil {
			return conn.Close()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(dialInterval):
		}
	}
}
