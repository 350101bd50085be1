package ui

import (
	"fmt"
	"html/template"
	"net"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/drover-sched/drover/internal/words"
)

// templateFuncs return only plain strings and views, so html/template escapes all that they give.
var templateFuncs = template.FuncMap{
	"asset": assetLink, "jobLink": jobLink, "editLink": editLink, "allocationLink": allocationLink, "promoteLink": promoteLink,
	"nodeLink": nodeLink, "windowLink": windowLink, "offerLink": offerLink, "serviceLink": serviceLink, "variableLink": variableLink,

	"short": words.ShortID, "count": countText, "number": numberText, "cpu": cpuText, "memory": memoryText,
	"ago": agoText, "stamp": stampText, "duration": durationText, "clip": clip, "join": strings.Join, "tone": toneOf,
	"awaited": awaited, "percent": shareText, "address": addressText, "first": first,
}

// first returns at most n items of any slice.
func first(n int, slice any) any {
	list := reflect.ValueOf(slice)
	return list.Slice(0, min(n, list.Len())).Interface()
}

func addressText(host string, port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }

func shareText(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func numberText(n int) string { return humanize.Comma(int64(n)) }

// countText is [words.Count] with separators in the number.
func countText(n int, noun string) string {
	_, noun, _ = strings.Cut(words.Count(n, noun), " ")
	return numberText(n) + " " + noun
}

func cpuText(mhz int) string {
	if mhz == 0 {
		return "0 MHz"
	}
	return humanize.SIWithDigits(float64(mhz)*1e6, 1, "Hz")
}

func memoryText(mb int) string {
	if mb < 1024 {
		return fmt.Sprint(mb, " MiB")
	}
	return strings.Replace(humanize.IBytes(uint64(mb)<<20), ".0 ", " ", 1)
}

// agoText rounds, so that 119 minutes are not "1 hour". It does not count seconds, which would be wrong by the time that they were read.
func agoText(t time.Time) string {
	since := time.Since(t)
	for _, unit := range []time.Duration{humanize.Day, time.Hour, time.Minute} {
		if since.Abs() >= unit {
			return humanize.RelTime(t, t.Add(since.Round(unit)), "ago", "from now")
		}
	}
	if since < -time.Second {
		return "within a minute"
	}
	return "just now"
}

func stampText(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// durationText gives "2h" for 2h0m0s.
func durationText(d time.Duration) string {
	return strings.Replace(strings.Replace(d.Round(time.Second).String(), "m0s", "m", 1), "h0m", "h", 1)
}

// clip cuts text that is longer than some bytes, and marks the cut.
func clip(limit int, text string) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// tones gives the class that colours each status. The word is always shown too.
var tones = map[string]string{
	"running": "good", "ready": "good", "healthy": "good", "successful": "good", "success": "good", "stable": "good", "accepted": "good",
	"empty":    "good",
	"complete": "done", "canary": "done", "scheduled": "done", "rolling out": "done", "current": "done",
	"pending": "busy", "starting": "busy", "queued": "busy", "blocked": "busy", "stopping": "busy", "paused": "busy", "warning": "busy",
	"initializing": "busy", "draining": "busy", "unknown": "busy", "disconnected": "busy", "maintenance": "busy", "unanswered": "busy",
	"open":   "busy",
	"failed": "bad", "lost": "bad", "down": "bad", "unhealthy": "bad", "failure": "bad", "declined": "bad", "fell back": "bad",
	"rollout failed": "bad", "rollout paused": "busy", "awaits promotion": "busy",
}

func toneOf(status any) string {
	if tone, known := tones[fmt.Sprint(status)]; known {
		return tone
	}
	return "idle"
}
