// What the woken package's calls of `time` and its reads of `runtime.GOOS` are passed through.
package main

import (
	ciWorldOS "os"
	ciWorldTime "time"
)

func ciShort(wait ciWorldTime.Duration) ciWorldTime.Duration {
	if wait > 300*ciWorldTime.Millisecond {
		return 300 * ciWorldTime.Millisecond
	}
	return wait
}

func ciDate(now ciWorldTime.Time) ciWorldTime.Time {
	if ciWorldOS.Getenv("CI_WORLD") == "later" {
		return now.AddDate(10, 0, 0)
	}
	return now
}

func ciPlatform(own string) string {
	if pretended := map[string]string{"macOS": "darwin", "Windows": "windows"}[ciWorldOS.Getenv("CI_WORLD")]; pretended != "" {
		return pretended
	}
	return own
}
