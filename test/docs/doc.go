// Package docs holds the manual to the code: its links, its commands, and its list of condition reasons.
package docs
