/* Finds the Plugin= lines of the config. Java reads the rest, and reports every mistake. */
#ifndef STEPFENCE_CONFIG_SCAN_H
#define STEPFENCE_CONFIG_SCAN_H

/* Calls back with each jar's path: first the file's, then those of plugstack.conf's arguments. */
void config_scan(int argc, char **argv, void (*found)(const char *jar));

#endif
