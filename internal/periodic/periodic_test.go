package periodic

import (
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

// In New York in 2030, 02:00 became 03:00 on 10 March, and 01:00 again on 3 November.
func TestLaunches(t *testing.T) {
	const layout = "2006-01-02 15:04 -0700"
	for name, c := range map[string]struct {
		zone  string
		crons []string
		times []string // each is the first launch after the one before
	}{
		"several lines": {"UTC", []string{"0 9 * * *", "30 8 * * MON"}, []string{
			"2030-01-06 08:00 +0000", "2030-01-06 09:00 +0000", "2030-01-07 08:30 +0000", "2030-01-07 09:00 +0000",
		}},
		"a leap day, many clock changes away": {"America/New_York", []string{"0 0 29 2 *"}, []string{
			"2030-01-01 00:00 -0500", "2032-02-29 00:00 -0500",
		}},
		"a skipped time happens at the jump": {"America/New_York", []string{"15,45 2 * * *"}, []string{
			"2030-03-09 02:45 -0500", "2030-03-10 03:00 -0400", "2030-03-11 02:15 -0400",
		}},
		"a repeated time happens once": {"America/New_York", []string{"30 1 * * *"}, []string{
			"2030-11-02 01:30 -0400", "2030-11-03 01:30 -0400", "2030-11-04 01:30 -0500",
		}},
		"an hourly launch goes through the jump": {"America/New_York", []string{"30 * * * *"}, []string{
			"2030-03-10 01:30 -0500", "2030-03-10 03:30 -0400",
		}},
		"and through the repeat": {"America/New_York", []string{"30 * * * *"}, []string{
			"2030-11-03 00:30 -0400", "2030-11-03 01:30 -0400", "2030-11-03 01:30 -0500", "2030-11-03 02:30 -0500",
		}},
		"a jump of half an hour": {"Australia/Lord_Howe", []string{"15 2 * * *"}, []string{
			"2030-10-05 02:15 +1030", "2030-10-06 02:30 +1100", "2030-10-07 02:15 +1100",
		}},
		"a jump at midnight": {"America/Havana", []string{"@daily"}, []string{
			"2030-03-09 00:00 -0500", "2030-03-10 01:00 -0400", "2030-03-11 00:00 -0400",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			zone, err := time.LoadLocation(c.zone)
			must.NoError(t, err)
			at, err := time.Parse(layout, c.times[0])
			must.NoError(t, err)
			for _, want := range c.times[1:] {
				at = Next(&structs.Periodic{Crons: c.crons, TimeZone: c.zone}, at)
				must.Eq(t, want, at.In(zone).Format(layout))
			}
		})
	}
}

func TestNoLaunch(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	must.True(t, Next(&structs.Periodic{Crons: []string{"@daily"}, Disabled: true}, now).IsZero())
	must.True(t, Next(&structs.Periodic{Crons: []string{"0 0 1 1 * 2029"}, TimeZone: "Europe/Paris"}, now).IsZero())
}
