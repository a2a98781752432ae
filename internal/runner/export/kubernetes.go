package export

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

const cronJob = `apiVersion: batch/v1
kind: CronJob
metadata:
  name: %s
spec:
  schedule: %s
  timeZone: %s
%s  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          containers:
            - name: fire
              image: %s
              command: %s
              env:
                - name: RCF_QUEUE_URL
                  valueFrom:
                    secretKeyRef: {name: rcf-queue, key: url}
                - name: RCF_QUEUE_SCHEMA
                  valueFrom:
                    secretKeyRef: {name: rcf-queue, key: schema, optional: true}
`

func writeKubernetes(schedules []schedule, o Options) Export {
	image := cmp.Or(o.Image, o.projectLabel(100)+":latest")
	var manifests []string
	for _, s := range schedules {
		// With no deadline, Kubernetes starts the latest slot that it missed.
		deadline := ""
		if !o.CatchUp || s.job.SkipCatchUp {
			deadline = fmt.Sprintf("  startingDeadlineSeconds: %d\n", max(o.Tolerance, time.Minute)/time.Second)
		}
		command := o.fire(s)
		for i, word := range command {
			command[i] = strings.ReplaceAll(word, "$", "$$") // or $(NAME) is expanded
		}
		manifests = append(manifests, fmt.Sprintf(cronJob, quote(o.label(s)), quote(s.crontab(strconv.Itoa)), quote(s.zone), deadline, quote(image), quote(command)))
	}
	return Export{
		Files: []File{o.file("cronjobs"+o.selection(schedules)+".yaml", strings.Join(manifests, "---\n"), schedules...)},
		Notes: append(skippedTimeNotes("Kubernetes", schedules, o.Now),
			"the image "+image+" needs rcf and the project, and the secret rcf-queue needs the PostgreSQL URL under the key url"),
	}
}
