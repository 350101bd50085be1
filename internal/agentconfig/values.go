package agentconfig

import (
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/structs"
)

func parseText(text string) (string, error) { return text, nil }

func parseBool(text string) (bool, error) {
	value, err := strconv.ParseBool(text)
	if err != nil {
		return false, fmt.Errorf("must be true or false, not %q", text)
	}
	return value, nil
}

func parseCount(text string) (int, error) {
	value, err := strconv.Atoi(text)
	if err != nil || value < 0 {
		return 0, fmt.Errorf("must be a whole number, 0 or more, not %q", text)
	}
	return value, nil
}

// parsePositive refuses 0, which the agent would take for its default.
func parsePositive(text string) (int, error) {
	value, err := strconv.Atoi(text)
	if err != nil || value <= 0 {
		return 0, fmt.Errorf("must be a whole number above 0, not %q", text)
	}
	return value, nil
}

func parseBytes(text string) (int64, error) {
	value, err := humanize.ParseBytes(text)
	if err != nil || value == 0 || value > math.MaxInt64 {
		return 0, fmt.Errorf(`must be a size above 0, such as "10GB" or "512MiB", not %q`, text)
	}
	return int64(value), nil
}

func parseRate(text string) (float64, error) {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) || value <= 0 {
		return 0, fmt.Errorf("must be a number above 0, not %q", text)
	}
	return value, nil
}

func parsePort(text string) (int, error) {
	port, err := strconv.ParseUint(strings.TrimSpace(text), 10, 16)
	if err != nil {
		return 0, fmt.Errorf("a port must be from 0 to 65535, not %q", text)
	}
	return int(port), nil
}

// parsePortRanges reads a list such as "22,80,8500-8600".
func parsePortRanges(text string) ([]structs.PortRange, error) {
	var ranges []structs.PortRange
	for part := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ',' }) {
		first, last, isRange := strings.Cut(part, "-")
		if !isRange {
			last = first
		}
		low, lowErr := parsePort(first)
		high, highErr := parsePort(last)
		if lowErr != nil || highErr != nil || low > high {
			return nil, fmt.Errorf(`%q is not a port or a range of them, as in "22,80,8500-8600"`, part)
		}
		ranges = append(ranges, structs.PortRange{Min: low, Max: high})
	}
	return ranges, nil
}

func parseDuration(text string) (time.Duration, error) {
	value, err := time.ParseDuration(text)
	if err != nil || value < 0 {
		return 0, fmt.Errorf(`must be a duration such as "10s", not %q`, text)
	}
	return value, nil
}

// parsePeriod refuses 0, which the server would take for its default.
func parsePeriod(text string) (time.Duration, error) {
	value, err := time.ParseDuration(text)
	if err != nil || value <= 0 {
		return 0, fmt.Errorf(`must be a duration above 0, such as "1h", not %q`, text)
	}
	return value, nil
}

func parseReserveAfter(text string) (time.Duration, error) {
	if text == "never" {
		return -1, nil
	}
	value, err := parsePeriod(text)
	if err != nil {
		return 0, fmt.Errorf(`must be a duration above 0, such as "10m", or "never", not %q`, text)
	}
	return value, nil
}

func parseLogLevel(text string) (hclog.Level, error) {
	level := hclog.LevelFromString(text)
	if level == hclog.NoLevel {
		return 0, fmt.Errorf("must be trace, debug, info, warn, error or off, not %q", text)
	}
	return level, nil
}

func parseAlgorithm(text string) (structs.Algorithm, error) {
	algorithm := structs.Algorithm(text)
	if algorithm != structs.AlgorithmBinpack && algorithm != structs.AlgorithmSpread {
		return "", fmt.Errorf("must be binpack or spread, not %q", text)
	}
	return algorithm, nil
}

func parseAbsolutePath(text string) (string, error) {
	if !filepath.IsAbs(text) {
		return "", fmt.Errorf("must be an absolute path, not %q", text)
	}
	return text, nil
}
