package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/drover-sched/drover/structs"
)

// open returns a successful response, whose body the caller must close.
func (c *cluster) open(path string) (*http.Response, error) { return c.openAt(c.server, path) }

func (c *cluster) openAt(s *server, path string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(c.ctx, http.MethodGet, s.url+path, nil)
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, structs.ErrUnavailable.Withf("%v", err)
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		reason, _ := io.ReadAll(response.Body) // the status will do without it
		return nil, fmt.Errorf("GET %s: %s: %.200s", path, response.Status, reason)
	}
	return response, nil
}

// get decodes a reply, and returns the time until its last byte had come.
func (c *cluster) get(path string, into any) (time.Duration, error) {
	return c.getFrom(c.server, path, into)
}

func (c *cluster) getFrom(s *server, path string, into any) (time.Duration, error) {
	start := time.Now()
	response, err := c.openAt(s, path)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	took := time.Since(start)
	if err == nil {
		err = json.Unmarshal(body, into)
	}
	if err != nil {
		return 0, fmt.Errorf("GET %s: %w", path, err)
	}
	return took, nil
}
