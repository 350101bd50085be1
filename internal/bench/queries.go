package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/drover-sched/drover/structs"
)

const (
	queryJobs    = 2_000
	pageSize     = 100
	tries        = 5
	prefixLength = 8 // what the CLI shows of an ID
)

// record is an entry of any list.
type record struct{ ID string }

// list is a route with pages.
type list struct {
	name   string
	path   string // ready for another parameter
	length int
	// idLength is how much of an ID is enough to look it up.
	idLength int
}

func (t *trial) queries(ctx context.Context) error {
	return t.onCluster(ctx, func(c *cluster) error {
		jobs, err := c.prepareServices(max(2, t.scaled(queryJobs))) // so that every list has a middle
		if err != nil {
			return err
		}
		if _, err := c.schedule("placing", jobs...); err != nil {
			return err
		}
		pending := max(2, len(jobs)/10)
		if err := c.leavePending(jobs[:pending]); err != nil {
			return err
		}
		lists := []list{
			{"jobs", "/v1/jobs?", len(jobs), len(jobs[0].ID)},
			{"allocations", "/v1/allocations?", countAllocs(jobs...), prefixLength},
			{"evaluations", "/v1/evaluations?", len(jobs) + pending, prefixLength},
			{"pending evaluations", "/v1/evaluations?status=pending&", pending, prefixLength},
			{"nodes", "/v1/nodes?", len(c.nodes), prefixLength},
			{"deployments", "/v1/deployments?", len(jobs), prefixLength},
		}
		_, err = c.step("querying", len(lists), func(done *atomic.Int64) error {
			for _, l := range lists {
				if err := c.measureList(l); err != nil {
					return err
				}
				done.Add(1)
			}
			return c.measureJobStatus(jobs[len(jobs)/2])
		})
		if err != nil {
			return err
		}
		t.result.add("", c.server.peakMemory("peak memory"), c.server.memory(), c.server.disk())
		return c.audit(jobs)
	})
}

// leavePending pauses scheduling, and gives each job an evaluation that therefore waits.
func (c *cluster) leavePending(jobs []*structs.Job) error {
	config := structs.DefaultSchedulerConfig()
	config.PauseEvals = true
	if _, err := c.user.SetSchedulerConfig(c.ctx, config, structs.WriteOptions{}); err != nil {
		return err
	}
	return c.inParallel(len(jobs), submitters, func(ctx context.Context, i int) error {
		_, err := c.user.EvaluateJob(ctx, jobs[i].Key(), structs.EvaluateOptions{})
		return err
	})
}

func (c *cluster) measureList(l list) error {
	token, err := c.middleToken(l)
	if err != nil {
		return err
	}
	var page []record
	for _, p := range []struct {
		name, parameter string
		ahead           int // entries from the page's first to the list's end
	}{
		{"first page", "", l.length},
		{"middle page", "&next_token=" + url.QueryEscape(token), l.length - l.length/2},
		{"reversed", "&reverse=true", l.length},
	} {
		path := fmt.Sprintf("%sper_page=%d%s", l.path, pageSize, p.parameter)
		took, err := slowest(func() (time.Duration, error) { return c.get(path, &page) })
		if err != nil {
			return err
		}
		if want := min(pageSize, p.ahead); len(page) != want {
			return auditf("%s has %d entries, not %d", path, len(page), want)
		}
		c.result.add(l.name, millis(p.name, took))
	}
	return c.measureLookup(l, page[0])
}

// middleToken asks for half the list, and hangs up once it has the header.
func (c *cluster) middleToken(l list) (string, error) {
	response, err := c.open(fmt.Sprintf("%sper_page=%d", l.path, l.length/2))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	token := response.Header.Get("X-Nomad-NextToken")
	if token == "" {
		return "", auditf("the list of %s ends before its middle", l.name)
	}
	return token, nil
}

func (c *cluster) measureLookup(l list, wanted record) error {
	var found []record
	path := fmt.Sprintf("%sprefix=%.*s", l.path, l.idLength, wanted.ID)
	took, err := slowest(func() (time.Duration, error) { return c.get(path, &found) })
	if err != nil {
		return err
	}
	if !slices.Contains(found, wanted) {
		return auditf("%s does not find %s", path, wanted.ID)
	}
	c.result.add(l.name, millis("prefix", took))
	return nil
}

// jobStatusPaths are the requests of `drover job status ID`.
func jobStatusPaths(id string) []string {
	job := "/v1/job/" + id
	return []string{"/v1/jobs?prefix=" + id, job, job + "/summary", job + "/allocations", job + "/evaluations", job + "/deployment"}
}

func (c *cluster) measureJobStatus(job *structs.Job) error {
	took, err := slowest(func() (total time.Duration, _ error) {
		for _, path := range jobStatusPaths(job.ID) {
			took, err := c.get(path, new(json.RawMessage))
			if err != nil {
				return 0, err
			}
			total += took
		}
		return total, nil
	})
	c.result.add("", millis("job status", took))
	return err
}

func slowest(try func() (time.Duration, error)) (longest time.Duration, _ error) {
	for range tries {
		took, err := try()
		if err != nil {
			return 0, err
		}
		longest = max(longest, took)
	}
	return longest, nil
}
