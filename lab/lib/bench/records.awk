# Makes `count` records of `jobs` jobs, from the day before `now`, out of a stored sample.
/"type":"step"/ && /"step":"0"/ && !rest {
  rest = substr($0, index($0, "\"tasks\":"))
  for (i = 0; i < count; i++)
    printf "{\"version\":1,\"type\":\"step\",\"time\":\"%s.123456789Z\",\"node\":\"node%d\",\"job\":%d,\"step\":\"%d\",\"uid\":%d,%s\n",
      strftime("%Y-%m-%dT%H:%M:%S", now - 86400 + i / 20, 1), i % 2 + 1, i % jobs + 1, i / jobs, 5000 + i % jobs % 300, rest
}
