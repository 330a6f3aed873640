package org.apache.hadoop.yarn.api.records;

/** A name for the compiler, so that building needs no Hadoop. Not shipped. */
public class ApplicationAttemptId {}
