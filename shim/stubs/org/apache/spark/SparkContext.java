package org.apache.spark;

/** A name for the compiler, so that building needs no Spark. Not shipped. */
public class SparkContext {}
